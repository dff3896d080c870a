// Seeded runs of an imaginary program, and histories of them.

export const DAY = 86400;
const STAGES = 5;

/** A `factor` by which one function, or all under one stage, takes longer. */
export const factorFor = (changed, factor) => (stage, name) => (changed === stage || changed === name ? factor : 1);

/**
 * Gives a function that makes a run's folded text. The functions f0, f1, ... have Zipf weights, and
 * every stage calls the first three. Its `names` rename frames; "" inlines a function into its stage.
 */
export function imaginaryProgram(seed, { functions = 30, samples = 30_000 } = {}) {
  let state = seed;
  const uniform = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const scale = samples / Math.log(functions);
  return ({ factor = () => 1, names = {} } = {}) => {
    const speed = Math.exp(0.05 * normal());
    let text = "";
    for (let rank = 0; rank < functions; rank++) {
      const stages = rank < 3 ? [...Array(STAGES).keys()] : [rank % STAGES];
      const own = Math.exp(0.015 * normal());
      for (const stage of stages) {
        const frames = [`stage${stage}`, `f${rank}`];
        const mean = (scale / (rank + 2) / stages.length) * speed * own * factor(...frames);
        const count = Math.round(mean + Math.sqrt(mean) * normal());
        if (count > 0) text += `main;${frames.map((name) => names[name] ?? name).filter(Boolean).join(";")} ${count}\n`;
      }
    }
    return text;
  };
}

/** Uploads one run a night, the last of them half a day ago. Returns the profiles, oldest first. */
export async function uploadNights(server, count, textOf, labelsOf = () => ({})) {
  const first = Math.round(Date.now() / 1000) - (count - 0.5) * DAY;
  const profiles = [];
  for (let night = 0; night < count; night++)
    profiles.push(await server.upload(textOf(night), { ...labelsOf(night), _time: first + night * DAY }));
  return profiles;
}

// Shortens function names, which reach a thousand characters, so that the telling part goes last.

const OPENERS = "<({[";
const CLOSERS = ">)}]";
// The brackets in operators and arrows open and close nothing.
const TOKEN = /\boperator ?(?:<=>|<<=?|>>=?|->\*?|[<>]=?)|->|::|\w+|[^]/gu;

/**
 * The parts between outermost `::`, with template arguments reduced to `<…>`.
 * @param {string} name
 * @returns {string[] | null} null if the brackets do not pair up
 */
function splitScopes(name) {
  const scopes = [""];
  let depth = 0;
  /** The depth at which the template arguments being skipped began. @type {number | null} */
  let skipping = null;
  for (const [token] of name.matchAll(TOKEN)) {
    const last = scopes.length - 1;
    if (token === "::" && depth === 0) {
      scopes.push("");
      continue;
    }
    // A scope that starts with "<" is Rust's `<Type as Trait>`, or a name like `<module>`.
    if (token === "<" && skipping === null && scopes[last]) {
      skipping = depth;
      scopes[last] += "<…>";
    }
    if (skipping === null) scopes[last] += token;
    if (OPENERS.includes(token)) depth++;
    else if (CLOSERS.includes(token) && --depth === skipping) skipping = null;
    if (depth < 0) return null;
  }
  return depth === 0 ? scopes : null;
}

/**
 * Ever shorter forms of a name: whole, without template arguments, then without its namespaces,
 * outermost first.
 * @param {string} name
 * @returns {string[]}
 */
export function shorterNames(name) {
  const scopes = splitScopes(name);
  if (!scopes) return [name];
  const bare = scopes.map((scope) => scope.replace(/ ?<…>/g, ""));
  const forms = [name, scopes.join("::"), ...bare.map((_, i) => bare.slice(i).join("::"))];
  return [...new Set(forms)].filter((form) => form !== "");
}

/**
 * The fullest form that fits, else the start of the shortest, else nothing.
 * @param {string[]} forms From `shorterNames`.
 * @param {number} width
 * @param {(character: string) => number} widthOf
 */
export function fitName(forms, width, widthOf) {
  /** The start of `text` that fits. @param {string} text @param {number} room */
  const head = (text, room) => {
    let end = 0;
    for (const character of text) {
      room -= widthOf(character);
      if (room < 0) break;
      end += character.length;
    }
    return text.slice(0, end);
  };
  const fitting = forms.find((form) => head(form, width).length === form.length);
  if (fitting) return fitting;
  const start = head(forms.at(-1) ?? "", width - widthOf("…"));
  return start.length < 2 ? "" : `${start}…`;
}

/** The fullest form of at most so many characters. @param {string} name @param {number} length */
export function shortenName(name, length) {
  return fitName(shorterNames(name), length, () => 1);
}

// Writes pprof files, which can have any unit, weight and length.

const varint = (n) => (n < 128 ? [n] : [(n % 128) | 128, ...varint(Math.floor(n / 128))]);
const number = (field, n) => [field << 3, ...varint(n)];
const nested = (field, bytes) => [(field << 3) | 2, ...varint(bytes.length), ...bytes];

/**
 * A profile of one event from `{"root;leaf": weight}`, or from rows of `["root;leaf", weight, labels]`.
 * With `events`, an object of units by name, each weight is a list with one for each event.
 * A label's value is a text, a number, or a list of those.
 */
export function pprofOf(stacks, { event = "cpu", unit = "nanoseconds", seconds = 0, events = { [event]: unit } } = {}) {
  const rows = Array.isArray(stacks) ? stacks : Object.entries(stacks);
  const names = [...new Set(rows.flatMap(([stack]) => stack.split(";")))];
  const idOf = (name) => names.indexOf(name) + 1;
  const strings = ["", ...Object.entries(events)[0], ...names];
  const indexOf = (text) => (strings.includes(text, 1) ? strings.indexOf(text, 1) : strings.push(text) - 1);
  const label = (key, value) =>
    nested(3, [...number(1, indexOf(key)), ...(typeof value === "number" ? number(3, value) : number(2, indexOf(value)))]);
  return Buffer.from([
    ...Object.entries(events).flatMap((type) => nested(1, type.flatMap((text, i) => number(i + 1, indexOf(text))))),
    ...rows.flatMap(([stack, weight, labels = {}]) =>
      nested(2, [
        ...nested(1, stack.split(";").reverse().map(idOf).flatMap(varint)),
        ...nested(2, [weight].flat().map(Math.round).flatMap(varint)),
        ...Object.entries(labels).flatMap(([key, values]) => [values].flat().flatMap((value) => label(key, value))),
      ])),
    ...names.flatMap((name) => nested(4, [...number(1, idOf(name)), ...nested(4, number(1, idOf(name)))])),
    ...names.flatMap((name) => nested(5, [...number(1, idOf(name)), ...number(2, 2 + idOf(name))])),
    ...strings.flatMap((text) => nested(6, Buffer.from(text))),
    ...number(10, Math.round(seconds * 1e9)),
  ]);
}

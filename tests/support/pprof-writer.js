// Writes pprof files, which can have any unit, weight and length.

const varint = (n) => (n < 128 ? [n] : [(n % 128) | 128, ...varint(Math.floor(n / 128))]);
const number = (field, n) => [field << 3, ...varint(n)];
const nested = (field, bytes) => [(field << 3) | 2, ...varint(bytes.length), ...bytes];

/** A profile of one event from `{"root;leaf": weight}`. */
export function pprofOf(stacks, { event = "cpu", unit = "nanoseconds", seconds = 0 } = {}) {
  const names = [...new Set(Object.keys(stacks).flatMap((stack) => stack.split(";")))];
  const idOf = (name) => names.indexOf(name) + 1;
  return Buffer.from([
    ...nested(1, [...number(1, 1), ...number(2, 2)]),
    ...Object.entries(stacks).flatMap(([stack, weight]) =>
      nested(2, [...nested(1, stack.split(";").reverse().map(idOf).flatMap(varint)), ...nested(2, varint(Math.round(weight)))])),
    ...names.flatMap((name) => nested(4, [...number(1, idOf(name)), ...nested(4, number(1, idOf(name)))])),
    ...names.flatMap((name) => nested(5, [...number(1, idOf(name)), ...number(2, 2 + idOf(name))])),
    ...["", event, unit, ...names].flatMap((text) => nested(6, Buffer.from(text))),
    ...number(10, Math.round(seconds * 1e9)),
  ]);
}

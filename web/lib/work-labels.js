// Tells the labels that count a run's work, such as `requests`, from other numbers, such as `run`.

/** @import { Profile } from "./types.js" */

/** A count is named by a plural, or by one of these words. */
const COUNT = /^(n|num|count|total|size|len|length|work|iter|req|[kmg]i?b|[a-z]+[^su]s)$/;
/** These count the machine, the time or the runs, or are no count at all. */
const NOT_WORK =
  /^(id|version|(cpu|core|thread|worker|proc|job|client|node|shard|replica|run|flag|bit|sec|second)s?|processes)$/;

/** @param {string} key */
function namesWork(key) {
  const words = key
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z]+/);
  return words.some((word) => COUNT.test(word)) && !words.some((word) => NOT_WORK.test(word));
}

/**
 * Returns the labels to offer as divisors: those that are named like a count of work, and are a
 * positive number in every run.
 * @param {Pick<Profile, "labels">[]} profiles
 */
export function workLabels(profiles) {
  return Object.keys(profiles[0]?.labels ?? {})
    .filter(namesWork)
    .filter((key) =>
      profiles.every(({ labels }) => Number(labels[key]) > 0 && Number(labels[key]) < Infinity),
    );
}

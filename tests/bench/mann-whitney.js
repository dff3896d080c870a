// The test that benchstat applies to two sets of measurements.

/**
 * The exact two-sided p-value of the Mann-Whitney U test: twice the smaller tail of the first side's
 * rank sum, over every way to deal the values to the sides. Tied values share their mean rank.
 */
export function mannWhitney(first, second) {
  const all = [...first, ...second];
  const ranks = all.map((value) => all.filter((v) => v < value).length + (all.filter((v) => v === value).length + 1) / 2);
  const rankSums = (from, count) => {
    if (count === 0) return [0];
    if (from === ranks.length) return [];
    return [...rankSums(from + 1, count - 1).map((sum) => sum + ranks[from]), ...rankSums(from + 1, count)];
  };
  const sums = rankSums(0, first.length);
  const seen = ranks.slice(0, first.length).reduce((sum, rank) => sum + rank, 0);
  const tail = Math.min(sums.filter((sum) => sum <= seen).length, sums.filter((sum) => sum >= seen).length);
  return Math.min(1, (2 * tail) / sums.length);
}

// Recent flame replies, so that zooming in, out and Back draw at once.

/** @import { FlameTree } from "./flame-tree.js" */

const KEPT = 16;

export class FlameCache {
  /** Least recently used first. @type {{query: string, tree: FlameTree}[]} */
  #entries = [];

  /** @param {string} query Everything that was asked but the zoom. @param {FlameTree} tree */
  add(query, tree) {
    this.#entries = [...this.#entries.slice(1 - KEPT), { query, tree }];
  }

  /**
   * The tree with the most detail under `zoom`; `final` if the server has no more to give.
   * @param {string} query
   * @param {string[]} zoom
   * @returns {{tree: FlameTree, final: boolean} | undefined}
   */
  find(query, zoom) {
    const focus = (/** @type {{tree: FlameTree}} */ { tree }) => tree.depth[tree.detailed];
    const [best] = this.#entries
      .filter((entry) => entry.query === query && focus(entry) <= zoom.length)
      .filter(({ tree }) => tree.depth[tree.follow(zoom)] === zoom.length)
      .sort((a, b) => focus(b) - focus(a));
    if (!best) return undefined;
    this.#entries = [...this.#entries.filter((entry) => entry !== best), best];
    const { tree } = best;
    return { tree, final: focus(best) === zoom.length || tree.isWhole(tree.follow(zoom)) };
  }
}

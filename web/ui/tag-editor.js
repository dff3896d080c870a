// An input for tag filters, which suggests the tags of the samples in view with their shares.

import { isFilterable, TAG_MATCH } from "../lib/matches.js";
import { labelMatch } from "../lib/profile-facts.js";
import { formatShare } from "../lib/units.js";
import { get } from "./api.js";
import { createMatchEditor } from "./match-editor.js";
import { tagKeysOf } from "./tag-keys.js";

/** @import { Parameters } from "../lib/routes.js" */
/** @import { Profile, TagsReply } from "../lib/types.js" */
/** @import { Choices } from "./match-editor.js" */

/** @param {TagsReply} reply @returns {Choices} */
function choicesOf(reply) {
  const tags = reply.tags.filter(({ key }) => isFilterable(key));
  const shares = tags.flatMap(({ key, values }) =>
    values.map(({ value, weight }) => [labelMatch(key, value), formatShare(weight, reply.weight)]),
  );
  return {
    values: Object.fromEntries(tags.map(({ key, values }) => [key, values.map((v) => v.value)])),
    notes: Object.fromEntries(shares),
  };
}

/**
 * It stays hidden unless the samples have tags. The caller shows the filters as chips.
 * @param {(tags: string[]) => void} onChange @param {AbortSignal} signal
 */
export function createTagEditor(onChange, signal) {
  /** @type {Parameters} */
  let query = {};
  /** @param {string[]} tag */
  const load = (tag) => get("/tags", { ...query, tag, limit: "1000" }, signal).then(choicesOf);
  const source = { noun: "tag", syntax: TAG_MATCH, load };
  const editor = createMatchEditor(
    "Filter by tag",
    { onChange, placeholder: "Filter by tag", source, withChips: false },
    signal,
  );
  editor.element.classList.add("tag-editor");
  editor.element.hidden = true;
  return {
    element: editor.element,
    /**
     * @param {Profile[]} profiles
     * @param {Parameters} selection Selects them and their event.
     * @param {Parameters} filters Those in force, `tag` among them.
     */
    async show(profiles, selection, filters) {
      const shown = (query = { ...selection, ...filters });
      editor.show([filters.tag ?? []].flat());
      const keys = await tagKeysOf(profiles, selection, signal);
      if (query === shown) editor.element.hidden = !keys.length;
    },
  };
}

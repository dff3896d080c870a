// Stops a double click or a held key from activating a control that has only just appeared.

/**
 * Within `area`, the later clicks of a double click and the repeats of a held Enter or Space do nothing.
 * @param {HTMLElement} area
 */
export function ignoreRepeats(area) {
  /** @param {Event} event */
  function swallow(event) {
    event.preventDefault();
    event.stopPropagation();
  }

  /** @param {MouseEvent} event */
  const onMouse = (event) => event.detail > 1 && swallow(event);
  /** @param {KeyboardEvent} event */
  const onKey = (event) => event.repeat && ["Enter", " "].includes(event.key) && swallow(event);
  area.addEventListener("mousedown", onMouse, { capture: true }); // which would move the focus
  area.addEventListener("click", onMouse, { capture: true });
  area.addEventListener("keydown", onKey, { capture: true });
}

/**
 * Tracks drags that start on an element, even when they leave it.
 * @param {HTMLElement} element
 * @param {object} handlers
 * @param {(at: PointerEvent) => boolean} handlers.starts
 * @param {(from: PointerEvent, to: PointerEvent) => void} handlers.move
 * @param {(from: PointerEvent, to: PointerEvent | undefined) => void} handlers.end Without `to`
 *   if the browser took the pointer away, as it does to scroll.
 */
export function onDrag(element, { starts, move, end }) {
  element.addEventListener("pointerdown", (from) => {
    if (from.button !== 0 || !starts(from)) return;
    const drag = new AbortController();
    const { signal } = drag;
    element.setPointerCapture(from.pointerId);
    element.addEventListener("pointermove", (to) => move(from, to), { signal });
    element.addEventListener("pointerup", (to) => (drag.abort(), end(from, to)), { signal });
    element.addEventListener("pointercancel", () => (drag.abort(), end(from, undefined)), {
      signal,
    });
  });
}

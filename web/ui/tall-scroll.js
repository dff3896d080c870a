// Scrolls content that may be taller than an element can be: about 17.9 million pixels in Firefox,
// and twice that in Chromium.

/** Beyond this, the scroll position moves the content by more than a pixel for each of its own. */
const MAX_HEIGHT = 8_000_000;
/** So much at each end scrolls pixel for pixel, which is more than any window shows. */
const END_HEIGHT = 100_000;

/** @param {HTMLElement} scroller */
export function createTallScroll(scroller) {
  /** By how much the content is taller than its element. */
  let excess = 0;
  /** Where `top` was last put, which may lie between two scroll positions. */
  let exact = { scrollTop: NaN, top: 0 };

  /** Returns the part of the excess that is above `y`. @param {number} y @param {number} height */
  function excessAbove(y, height) {
    const part = (y - END_HEIGHT) / (height - 2 * END_HEIGHT);
    return Math.round(excess * Math.max(0, Math.min(part, 1)));
  }

  return {
    /** Returns the height to give the element that holds the content. @param {number} height */
    fit(height) {
      const fitted = Math.min(height, MAX_HEIGHT);
      if (height - fitted !== excess) exact.scrollTop = NaN;
      excess = height - fitted;
      return fitted;
    },
    /** How much of the content is above the view, in pixels. */
    get top() {
      const { scrollTop } = scroller;
      return scrollTop === exact.scrollTop ? exact.top : scrollTop + excessAbove(scrollTop, MAX_HEIGHT);
    },
    set top(top) {
      const above = excessAbove(top, MAX_HEIGHT + excess);
      scroller.scrollTop = top - above;
      const { scrollTop } = scroller;
      exact = { scrollTop: above && above < excess ? scrollTop : NaN, top };
    },
  };
}

const FRAME_MS = 16;

/**
 * Call back once the next frame is on the screen. Just after it is painted, it is still on its way there.
 * @param {() => unknown} callback
 */
export function afterNextFrame(callback) {
  requestAnimationFrame(() => setTimeout(callback, FRAME_MS));
}

// Starts the page. The scripts render and forward events; every figure comes from the server.
import { Place } from "./classroom/live/place.js";
import { enableFollowing } from "./classroom/live/student.js";
import { enableTeaching } from "./classroom/live/teacher.js";
import { enableClassroom } from "./classroom/script.js";
import { App } from "./framework/scripts/app.js";
import { enableControls } from "./framework/scripts/input/controls.js";
import { swallowStrayPresses } from "./framework/scripts/input/presses.js";
import { enableUndo } from "./framework/scripts/input/undo.js";
import { enablePictures } from "./framework/scripts/output/picture.js";
import { enableTooltips } from "./framework/scripts/output/tooltips.js";
import { enableLessons } from "./lessons/script.js";
import { enableGenerate } from "./tabs/generate/script.js";
import { enableLinking } from "./tabs/tokenizers/script.js";
import { enableOpeningByName } from "./widgets/pickers.js";

/**
 * @param {HTMLElement} root
 * @param {Record<string, string>} layouts The page's HTML in each language.
 */
export function start(root, layouts) {
  dispatchEvent(new Event("playgroundstart")); // For server/head.py.
  const app = new App(root, layouts);
  swallowStrayPresses(root);
  enableUndo(app);
  enableControls(app);
  enableOpeningByName(app);
  enableTooltips(root);
  enablePictures(root);
  enableGenerate(app);
  enableLinking(root);
  enableLessons(app);
  enableClassroom(app);
  const place = new Place(app);
  enableTeaching(place);
  enableFollowing(place);
}

// A live class. docs/live-class.md tells how it is used.
/** @import { App } from "../../framework/scripts/app.js" */
import { Place } from "./place.js";
import { enableFollowing } from "./student.js";
import { enableTeaching } from "./teacher.js";

/** @param {App} app */
export function enableLiveClass(app) {
  const place = new Place(app);
  enableTeaching(place);
  enableFollowing(place);
}

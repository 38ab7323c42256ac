// The page's one class picker. It moves to where it is needed: the selection, or the large view.
import { byId } from "../../core/dom.js";
import { announce } from "../../core/feedback.js";
import { ClassPicker } from "../../labels/class-picker.js";

/** The page sets its `onPick`. */
export const picker = new ClassPicker(byId("classes"), null, announce);

export const classNamed = (name) => picker.classes.find((each) => each.name === name);

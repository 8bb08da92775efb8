// The types of all that passes between the browser and the server. There is no code here.

/** @typedef {Record<string, unknown>} Scene All that a tab shows. Only the server knows what the fields mean. */
/** @typedef {Record<string, unknown>} Edits New values for some of a scene's fields. */
/** @typedef {[name: string, value: unknown]} Action What a click asks of a tab. */
/** @typedef {{ theme: string, narrow: boolean, projector: boolean }} Display How the page is being shown. */
/** @typedef {{ text: string, field?: string }} Problem What is wrong, in the visitor's language. */
/** @typedef {string | string[]} Html Of a list of single elements, only the changed end is replaced. */
/** @typedef {{ filename: string, base64: string }} Download */

/**
 * @typedef {object} PanelRequest The body of a POST to /play/<panel>.
 * @property {Scene | null} scene Null asks for the opening scene.
 * @property {Edits} edits
 * @property {Action} [action]
 * @property {Display} display
 * @property {Carried} [carried]
 * @property {Shown} [shown]
 * @property {boolean} [repeating] The action is being repeated, as by Play, so what is sent ahead is waited for.
 * @property {boolean} [aside] Only do the action, beside whatever else the panel is doing.
 */

/**
 * @typedef {object} Patch One line of the answer to a request.
 * @property {Scene} [scene] The scene to hold from now on. A first patch without one refuses the edits.
 * @property {Record<string, Html>} [html] By `data-slot`.
 * @property {Record<string, Chart | null>} [charts] By `data-chart`. Null empties a chart.
 * @property {Record<string, number>} [chunks] How many chunks a long strip has. Its slots are `name/0` and on.
 * @property {Record<string, string[] | null>} [shown] Changes to the parts on show. Null removes one.
 * @property {string[]} [kept] Parts that were right already.
 * @property {Record<string, string>} [facts] Live figures, for lessons to quote.
 * @property {Record<string, boolean>} [flags] By `data-needs` and `data-if`.
 * @property {Problem} [problem]
 * @property {Ahead} [ahead]
 * @property {Download} [download]
 * @property {Opening} [open]
 */

/**
 * @typedef {object} Opening Go to a tab, with its opening scene changed by `fields`.
 * @property {string} tab
 * @property {Edits} fields
 * @property {boolean} [adds] The tab keeps its scene, and gets `fields` as edits, `text` and then `action`.
 * @property {string | null} [text]
 * @property {Action | null} [action]
 */

/** @typedef {{ text?: string, model?: string, preferred?: Edits }} Carried What the visitor last chose, on whatever tab. */
/** @typedef {Record<string, string[]>} Shown The parts on show, each with the outputs that it rendered. */
/** @typedef {{ path: Action[], renews: boolean, patch: Patch }} Ahead What these actions would render, in turn. */

/**
 * @typedef {object} Chart
 * @property {Plotly.Data[]} data
 * @property {Partial<Plotly.Layout> & { height: number }} layout
 * @property {Table} table
 * @property {[top: number, bottom: number, action: Action][]} bands Click targets across the whole width.
 * @property {boolean} later Whether it waits for the other charts to be painted.
 */

/**
 * @typedef {object} Table A chart's figures as plain text.
 * @property {string[]} head
 * @property {string[][]} rows
 * @property {(Action | null)[]} actions What choosing each row does.
 */

/** @typedef {{ name: string } | { problem: Problem }} Uploaded The answer to a POST to /play/upload. */

export {};

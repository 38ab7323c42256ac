// A filter that is a list of values to tick.
import { page, request } from "../../core/api.js";
import { element } from "../../core/dom.js";
import { announce } from "../../core/feedback.js";
import { latest } from "../../core/latest.js";
import { filterQuery, go, query } from "./address.js";
import { FacetChoice, missingChoice } from "./facet-choice.js";
import { number } from "./wording.js";

const AT_FIRST = 12;
const AT_MOST = 200;

export class ValuesFacet {
  #choices = new Map();
  #expanded = false;

  constructor(facet) {
    this.list = element("div", { role: "group", ariaLabel: facet.title });
    this.missing = missingChoice(facet);
    this.search = element("input", {
      type: "search",
      placeholder: "Find a value",
      ariaLabel: `Find a value of ${facet.title}`,
      hidden: true,
      oninput: () => this.#draw(),
      // The list holds only the commonest, but any value can be asked for in full.
      onkeydown: ({ key, target: { value } }) =>
        key === "Enter" &&
        this.facet.more &&
        go({ [facet.key]: [...query().getAll(facet.key), value] }),
    });
    this.more = element("button", { type: "button", className: "quiet small" });
    this.more.onclick = () => {
      this.#expanded = true;
      this.update(this.facet);
      this.search.focus();
    };
    this.note = element("p", { className: "muted" });
    this.root = element("div", {}, this.search, this.list, this.missing.root, this.more, this.note);
  }

  #loadAll = latest(
    () =>
      request(
        "GET",
        `${page.api}/facets?facet=${encodeURIComponent(this.facet.key)}&${filterQuery()}`,
      ),
    ({ facets: [facet = this.facet] }) => {
      this.facet = facet;
      this.#draw();
    },
    (refusal) => announce(refusal.message),
  );

  update(facet) {
    this.search.hidden = !this.#expanded;
    if (this.#expanded && facet.more) return this.#loadAll();
    this.facet = facet;
    this.#draw();
  }

  #draw() {
    const { key, values, more } = this.facet;
    const typed = this.search.value.toLowerCase();
    const found = values.filter(({ title }) => title.toLowerCase().includes(typed));
    const listed = found.filter(
      ({ chosen }, at) => chosen || at < (this.#expanded ? AT_MOST : AT_FIRST),
    );
    const largest = Math.max(1, ...values.map(({ count }) => count));
    this.#choices = new Map(
      listed.map(({ value }) => [value, this.#choices.get(value) ?? new FacetChoice(key, value)]),
    );
    const lines = listed.map((each) =>
      this.#choices.get(each.value).update(each, each.count / largest),
    );
    if (
      lines.length !== this.list.children.length ||
      lines.some((line, at) => line !== this.list.children[at])
    ) {
      const focused = document.activeElement;
      this.list.replaceChildren(...lines);
      if (this.list.contains(focused)) focused.focus();
    }
    this.missing.show(this.facet);
    const left = found.length - listed.length + more;
    this.more.hidden = this.#expanded || !left;
    this.more.textContent = `Show ${number(left)} more`;
    this.note.hidden = !this.#expanded || !left;
    this.note.textContent = `${number(left)} more.${more ? " Type one in full and press Enter." : " Type to find one."}`;
  }
}

import { button, byId, element, keepingFocus, setText } from "./dom.js";
import { count } from "./wording.js";

const PAGE_SIZE = 25;
const NATURAL = new Intl.Collator("en", { numeric: true });

const compare = (a, b) => (typeof a === "number" ? a - b : NATURAL.compare(a, b));

/**
 * A table that is refreshed in place, so that focus, selections and half-made clicks survive.
 *
 * A column has a `title`, a `value(item)` to sort by, and optionally a `className` and a
 * `show(item)` that gives text or a node. A node that looks the same is kept, with its handlers.
 * With `searched(item)`, the table has a filter and pages.
 */
export class Table {
  #options;
  #items = [];
  #rows = new Map();
  #page = 0;
  #sort = null;
  #head = element("tr");
  #body = element("tbody");
  #empty = element("p", { className: "empty" });
  #range = element("span");
  #filter = element("input", { type: "search", oninput: () => this.#turnTo(0) });
  #previous = button("Previous", () => this.#turnTo(this.#page - 1));
  #next = button("Next", () => this.#turnTo(this.#page + 1));

  constructor(container, options) {
    this.#options = options;
    this.#head.append(...options.columns.map((column) => this.#header(column)));
    if (options.searched) {
      this.#filter.placeholder = this.#filter.ariaLabel = options.hint;
      const controls = [this.#filter, this.#range, this.#previous, this.#next];
      container.append(element("div", { className: "finder" }, ...controls));
    }
    const table = element("table", {}, element("thead", {}, this.#head), this.#body);
    container.append(element("div", { className: "scroller" }, table), this.#empty);
  }

  show(items) {
    this.#items = items;
    keepingFocus(byId("pool-name"), () => this.#render());
  }

  reset() {
    this.#filter.value = "";
    this.show([]);
  }

  #header(column) {
    const cell = element("th", { scope: "col", className: column.className ?? "" });
    const sortBy = () => {
      const first = column.className === "number" ? -1 : 1;
      this.#sort = { column, sign: this.#sort?.column === column ? -this.#sort.sign : first };
      for (const other of this.#head.children) {
        other.ariaSort = null;
      }
      cell.ariaSort = this.#sort.sign > 0 ? "ascending" : "descending";
      this.#turnTo(0);
    };
    cell.append(column.value ? button(column.title, sortBy, "link") : column.title);
    return cell;
  }

  #turnTo(page) {
    this.#page = page;
    this.#render();
  }

  #render() {
    const { searched, id, empty } = this.#options;
    const wanted = this.#filter.value.trim().toLowerCase();
    let items = this.#items.filter((item) => !wanted || searched(item).toLowerCase().includes(wanted));
    if (this.#sort) {
      const { column, sign } = this.#sort;
      items.sort((a, b) => sign * compare(column.value(a), column.value(b)));
    }
    if (searched) {
      items = this.#pageOf(items);
    }
    const rows = new Map(items.map((item) => [id(item), this.#row(item)]));
    for (const [key, row] of this.#rows) {
      if (!rows.has(key)) {
        row.remove();
      }
    }
    [...rows.values()].forEach((row, index) => {
      if (this.#body.children[index] !== row) {
        this.#body.insertBefore(row, this.#body.children[index] ?? null);
      }
    });
    this.#rows = rows;
    this.#empty.hidden = items.length > 0;
    setText(this.#empty, wanted ? "Nothing matches the filter." : (empty ?? ""));
  }

  #pageOf(items) {
    const lastPage = Math.max(0, Math.ceil(items.length / PAGE_SIZE) - 1);
    this.#page = Math.min(this.#page, lastPage);
    const start = this.#page * PAGE_SIZE;
    const page = items.slice(start, start + PAGE_SIZE);
    this.#previous.disabled = this.#page === 0;
    this.#next.disabled = this.#page === lastPage;
    this.#previous.hidden = this.#next.hidden = this.#range.hidden = lastPage === 0;
    setText(this.#range, `${count(start + 1)}–${count(start + page.length)} of ${count(items.length)}`);
    return page;
  }

  #row(item) {
    const { columns, id, isCurrent } = this.#options;
    const newCell = ({ className = "", title }) => {
      const cell = element("td", { className });
      cell.dataset.title = title; // On a phone each row is a card, whose cells name themselves.
      return cell;
    };
    const row = this.#rows.get(id(item)) ?? element("tr", {}, ...columns.map(newCell));
    row.ariaCurrent = isCurrent?.(item) ? "true" : null;
    columns.forEach((column, index) => {
      const cell = row.children[index];
      const content = (column.show ?? column.value)(item);
      if (!(content instanceof Node)) {
        cell.title = content;
        setText(cell, String(content));
      } else if (!content.isEqualNode(cell.firstChild)) {
        cell.title = "";
        cell.replaceChildren(content);
      }
    });
    return row;
  }
}

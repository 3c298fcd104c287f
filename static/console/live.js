// Keeps a page current. A push only says that something changed: the page is then fetched again,
// so what follows events always equals what a reload would show.

import { morph, morphChildren } from "./morph.js";

const NOT_PERMITTED = 4403;
const POLL_MS = 5000;
const REFRESH_WHILE_PUSHED_MS = 15000; // Time passes without an event: "2 min left".
const PAUSE_MS = 150;
const LONGEST_BACKOFF_MS = 10000;
const NEAR_THE_END_PX = 40;

class LivePage {
  constructor(indicator) {
    this.indicator = indicator;
    this.socket = null;
    this.lastSeq = this.draft = null;
    this.failures = 0;
    this.fetchedAt = Date.now();
    this.isFetching = this.isOutdated = this.isUnreachable = this.isShutOut = false;
  }

  start() {
    if (this.indicator.dataset.socket) this.connect();
    setInterval(() => this.poll(), Number(this.indicator.dataset.every) || POLL_MS);
    addEventListener("online", () => this.refresh());
    addEventListener("offline", () => this.refresh());
    document.addEventListener("visibilitychange", () => document.hidden || this.refresh());
    this.showState();
  }

  get isPushed() {
    return this.socket?.readyState === WebSocket.OPEN;
  }

  connect() {
    const url = new URL(this.indicator.dataset.socket, location.href);
    url.protocol = url.protocol.replace("http", "ws");
    if (this.lastSeq) url.searchParams.set("after", this.lastSeq);
    this.socket = new WebSocket(url);
    this.socket.onopen = () => this.refresh(); // Catch up on what happened while we were away.
    this.socket.onmessage = ({ data }) => this.receive(JSON.parse(data));
    this.socket.onclose = ({ code }) => {
      this.draft = null;
      this.showState();
      if (code === NOT_PERMITTED) return this.refresh();
      const backoff = Math.min(500 * 2 ** this.failures++, LONGEST_BACKOFF_MS);
      setTimeout(() => this.isShutOut || this.connect(), backoff * (0.5 + Math.random() / 2));
    };
  }

  receive(message) {
    if (message.type === "draft") {
      // A session's last draft stays until the page brings the reply that takes its place.
      this.draft = message.turn && !message.text ? null : message;
      return this.draft ? keepingTheEnd(() => this.showDraft()) : this.refresh();
    }
    this.lastSeq = message.seq ?? this.lastSeq;
    this.refresh();
  }

  poll() {
    const isCurrent = this.isPushed && !this.isUnreachable;
    if (isCurrent && Date.now() - this.fetchedAt < REFRESH_WHILE_PUSHED_MS) return;
    if (!document.hidden) this.refresh();
  }

  // One fetch at a time. A burst of pushes during it causes one more.
  async refresh() {
    this.isOutdated = true;
    if (this.isFetching) return;
    this.isFetching = true;
    while (this.isOutdated && !this.isShutOut) {
      this.isOutdated = false;
      try {
        await this.fetchPage();
        this.isUnreachable = false;
      } catch {
        this.isUnreachable = true;
      }
      this.showState();
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
    this.isFetching = false;
  }

  async fetchPage() {
    const response = await fetch(this.indicator.dataset.page, {
      headers: { "X-Live-Refresh": "1" },
      signal: AbortSignal.timeout(20000),
    });
    if (response.redirected || [403, 404].includes(response.status)) {
      this.isShutOut = true;
      return this.socket?.close();
    }
    if (!response.ok) throw new Error(`The server answered ${response.status}.`);
    const fresh = parse(await response.text());
    keepingTheEnd(() => {
      for (const region of document.querySelectorAll("[data-live]")) {
        const copy = fresh.getElementById(region.id);
        if (copy) morph(region, copy);
      }
      this.showDraft(); // One that was pushed during the fetch is newer than the page's.
    });
    this.fetchedAt = Date.now();
    if (this.isPushed) this.failures = 0;
  }

  showDraft() {
    if (!this.draft) return;
    const { turn, text, html } = this.draft;
    const place = document.getElementById(turn ? `draft-${turn}` : "draft");
    if (!place) return;
    if (html === undefined) place.textContent = text;
    else morphChildren(place, parse(html).body); // The server made it, as it makes the reply.
  }

  showState() {
    const [tone, words] = this.state();
    this.indicator.className = `connection ${tone}`; // Not translated: classes.
    if (this.indicator.textContent !== words) this.indicator.textContent = words;
  }

  state() {
    const words = this.indicator.dataset;
    if (this.isShutOut) return ["bad", words.shutOut];
    if (this.isUnreachable) return ["bad", words.offline];
    if (this.isPushed) return ["good", words.pushed];
    if (!this.socket) return ["good", words.polling];
    return this.socket.readyState === WebSocket.CONNECTING && !this.failures
      ? ["quiet", words.connecting]
      : ["waiting", words.reconnecting];
  }
}

function parse(html) {
  return new DOMParser().parseFromString(html, "text/html");
}

// Someone who has scrolled to the end of a page that grows there stays at its end.
function keepingTheEnd(change) {
  const page = document.documentElement;
  const isAtTheEnd =
    document.querySelector("[data-grows]") &&
    scrollY > 0 &&
    page.scrollHeight - scrollY - innerHeight < NEAR_THE_END_PX;
  change();
  if (isAtTheEnd) scrollTo(scrollX, page.scrollHeight);
}

const indicator = document.getElementById("connection");
if (indicator) new LivePage(indicator).start();

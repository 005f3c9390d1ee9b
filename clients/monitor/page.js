// Asks the monitor for its view several times a second, and shows it. Users' text only ever becomes text nodes.

const POLL_MS = 150;
const PATIENCE_MS = 4000;
const DOUBLE_CLICK_MS = 700;
const $ = (id) => document.getElementById(id);

// Degrees from straight ahead, for the speaker names in common use.
const AZIMUTHS = { C: 0, L: -30, R: 30, LL: -60, RR: 60, LS: -110, RS: 110, LB: -150, RB: 150 };

let view = null;
let replay = null;
let heard = null; // when the page last showed a live session
let holds = ""; // the key of the figures on the page
let loading = false;
let winding = false;
let mayCommand = false;
let writtenFor = null; // the session in which the note in the box was begun
let sent = null; // the last command, with its token
let toastTimer;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

function write(id, text) {
  if ($(id).textContent !== String(text)) $(id).textContent = text;
}

// Rebuilds a list only when it has changed, so that a selection or a scroll position stays.
const listed = new Map();
function list(id, entries, build) {
  const json = JSON.stringify(entries);
  if (listed.get(id) !== json) $(id).replaceChildren(...entries.map(build));
  listed.set(id, json);
}

const timeOfDay = (date) => date.toLocaleTimeString([], { hourCycle: "h23" });
const minutes = (s) => `${Math.floor(s / 60)}:${String(Math.floor(s % 60)).padStart(2, "0")}`;
const percent = (share) => `${Math.round(100 * share)}%`;

function showPhase(phase, because) {
  document.body.dataset.phase = phase;
  write("phase", phase[0].toUpperCase() + phase.slice(1));
  write("because", because);
  document.title = [view?.alerts.length ? "⚠" : "", $("phase").textContent, view?.participant, "· psyrig"].join(" ");
}

function showAbsence(trouble) {
  view = null;
  $("confirm").close();
  showPhase(trouble ? "disconnected" : "connecting", "");
  write("trouble", trouble);
  write("since", heard ? `Last heard at ${timeOfDay(heard)}. The page keeps trying.` : "The page keeps trying.");
  showControls({});
}

function showSession(state) {
  ({ view, replay } = state);
  heard = state.trouble ? heard : new Date();
  if (replay) showPhase("replay", view.because);
  else showPhase(view.phase, state.trouble ? `${view.because} Disconnected; waiting for the next session.` : view.because);
  write("participant", view.participant);
  write("study", view.study);
  $("simulated").hidden = !view.simulated;
  $("blind").hidden = !view.blind;
  document.body.classList.toggle("blind", view.blind);
  list("alerts", view.alerts, (a) => make("li", `${a.level} ${a.kind}`, make("strong", "", a.title), a.detail));
  list("log", view.log, (e) => make("li", e.kind, make("time", "", timeOfDay(new Date(e.utc))), make("span", "", e.text)));
  showProgress(view.progress);
  showBooth(view.booth);
  showDevices(view.devices);
  showResults(state.results);
  showStudy(state.study);
  showControls(state);
}

// Rounded outwards, and more coarsely as it grows.
function span([low_s, high_s]) {
  const step = high_s > 1200 ? 5 : 1;
  const [low, high] = [step * Math.floor(low_s / 60 / step), step * Math.max(Math.ceil(high_s / 60 / step), 1)];
  return low ? `${low}–${high}` : `< ${high}`;
}

function showProgress({ done, expected, about, left_s, of_sitting }) {
  write("left-label", of_sitting ? "Left of this sitting" : "Time left");
  write("done", done);
  write("expected", expected ? ` / ${about ? "≈ " : ""}${expected}` : "");
  write("left", left_s ? span(left_s) : "–");
  write("left-unit", left_s ? " min" : "");
  $("bar").value = expected ? done / expected : 0;
}

function showBooth(booth) {
  const waiting = booth.waiting_s > 0 ? ` · waiting ${Math.floor(booth.waiting_s)} s` : "";
  write("waiting", booth.question ? `question ${booth.question}${waiting}` : "");
  write("screen-text", booth.text);
  $("screen").className = booth.question ? booth.layout : "message";
  const least = (axis) => Math.min(...booth.items.map((item) => item[axis]));
  // What is playing changes more often than the items, whose pictures should not load again.
  list("items", booth.items.map(({ active, ...item }) => item), ({ label, name, picture, x, y }) => {
    const place = name === undefined ? make("li", "empty") : make("li", "", make("b", "", label), make("span", "", name));
    if (picture) {
      const image = Object.assign(new Image(), { src: picture, alt: "" });
      image.onload = () => place.prepend(image);
    }
    place.title = name ?? "";
    const at = { x, y, column: 2 * (x - least("x")) + 1, row: y - least("y") + 1 };
    for (const [key, value] of Object.entries(at)) place.style.setProperty(`--${key}`, value);
    return place;
  });
  booth.items.forEach(({ active }, index) => $("items").children[index].classList.toggle("active", Boolean(active)));
  const onCircle = booth.speakers.every(({ name }) => name.toUpperCase() in AZIMUTHS);
  $("speakers").className = onCircle ? "circle" : "";
  list("speakers", booth.speakers, ({ name, sounding }) => {
    const speaker = make("li", sounding ? "sounding" : "", name);
    speaker.style.setProperty("--azimuth", `${AZIMUTHS[name.toUpperCase()] ?? 0}deg`);
    return speaker;
  });
}

function showDevices(devices) {
  list("devices", devices, ({ name, health, model, details }) =>
    make(
      "li",
      health,
      make("p", "", make("strong", "", name), make("span", "model", model), make("span", "health", health)),
      make("p", "details", ...details.map(({ text, warns }) => make("span", warns ? "warns" : "", text))),
    ),
  );
}

function gauge({ name, ends, value }) {
  const track = make("div", "track");
  let reading = "–";
  if (value) {
    for (const part of ["share", "low", "high"]) track.style.setProperty(`--${part}`, `${100 * value[part]}%`);
    track.append(make("i", "interval"), make("i", "needle"));
    reading = value.share < 0.5 ? `${percent(1 - value.share)} ${ends[0]}` : `${percent(value.share)} ${ends[1]}`;
  }
  const isBiased = value && (value.low > 0.5 || value.high < 0.5);
  return make("li", isBiased ? "warns" : "", make("p", "", name, make("strong", "", reading)), track);
}

// The numbers wait for their figures, so that all of them are of one moment.
async function showResults(results) {
  const key = results?.key ?? "";
  if (key === holds || (loading && results)) return;
  loading = true;
  const images = {};
  try {
    await Promise.all(
      (results?.figures ?? []).map((name) => {
        images[name] = Object.assign(new Image(), { src: `figures/${name}?${key}`, alt: "" });
        return images[name].decode();
      }),
    );
  } catch {
    return; // the next poll tries again
  } finally {
    loading = false;
  }
  if (results && !key.startsWith(view?.session)) return;
  holds = key;
  for (const figure of document.querySelectorAll("figure")) {
    figure.replaceChildren(images[figure.dataset.name] ?? results?.failure ?? results?.blank ?? (results ? "No responses yet" : ""));
  }
  const [first, second] = results?.headings ?? ["Scale", "Comparisons"];
  write("scale-title", first);
  write("matrix-title", second);
  document.body.classList.toggle("estimates", Boolean(results?.values));
  document.body.classList.toggle("trackless", !second);
  list("values", results?.values ?? [], ({ name, value, note, warns }) =>
    make("li", warns ? "warns" : "", make("p", "", make("span", "", name), make("strong", "", value)), make("p", "note", note)),
  );
  list("ranking", results?.ranking ?? [], ({ name, value }) => make("li", "", make("span", "", name), make("strong", "", value)));
  const count = results && `${results.responses} response${results.responses === 1 ? "" : "s"}`;
  write("scale-note", [results?.title, count].filter(Boolean).join(" · "));
  write("median", results?.median_s == null ? "" : `median ${results.median_s.toFixed(2)} s`);
  write("precision", results?.precision?.toFixed(3) ?? "–");
  write("precision-sign", results?.precision_sign ?? "");
  write("precision-note", results?.precision_note ?? "");
  $("precision-bar").value = results?.precision ?? 0;
  $("bias").hidden = results?.biases.length === 0;
  $("tied").hidden = !results?.tied;
  list("biases", results?.biases ?? [], gauge);
}

function showStudy(study) {
  $("glance").hidden = !study;
  if (!study) return;
  write("finished", study.count);
  list("people", study.people, ({ name, state }) => make("li", state, state === "finished" ? `✓ ${name}` : `${name} (${state})`));
  list("balance", study.balance, ({ name, fewest, most }) =>
    make("li", most - fewest > 1 ? "warns" : "", `${name}: `, make("strong", "", fewest === most ? most : `${fewest}–${most}`)),
  );
  list("group-precision", study.precision, (line) => make("li", "", line));
}

// A note belongs to the session in which it was begun, and never goes to another.
const isOrphan = () => Boolean(writtenFor) && !(writtenFor.session === view?.session && view.can.stop);

function showNote() {
  if (writtenFor && writtenFor.session === view?.session) writtenFor.participant = view.participant;
  const whose = isOrphan() ? writtenFor.participant : "";
  $("orphan").hidden = !whose;
  write("orphan-text", whose && `This note is for ${whose}, whose session is not running.`);
  write("add-note", whose ? `Add to ${whose}’s journal` : "Add note");
  write("pause", writtenFor && !whose ? "Pause with this reason" : "Pause");
  $("add-note").disabled = $("note-text").disabled = !(writtenFor || (view && mayCommand));
  $("controls").hidden = !writtenFor && (!view || Boolean(replay) || !$("read-only").hidden);
}

function showControls({ may_command, trouble }) {
  mayCommand = Boolean(may_command);
  $("transport").hidden = !(view && replay);
  $("read-only").hidden = !view || Boolean(replay || may_command || trouble);
  for (const button of document.querySelectorAll("[data-action]")) {
    button.disabled = !(may_command && view.can[button.dataset.action]);
  }
  showNote();
  if (!(view && replay)) return;
  write("play", !replay.is_held && replay.position_s < replay.length_s ? "Hold" : "Play");
  if (!winding && Number($("speed").value) !== replay.speed) $("speed").value = replay.speed;
  write("clock", `${minutes(replay.position_s)} / ${minutes(replay.length_s)}`);
  $("position").max = replay.length_s + 0.001; // the slider rounds, and must still reach the last event
  if (!winding) $("position").value = replay.position_s;
}

async function post(path, body) {
  let refusal;
  try {
    const reply = await fetch(path, { method: "POST", body: JSON.stringify(body) });
    refusal = await reply.text();
  } catch {
    refusal = "The monitor did not answer. See in the log whether the command was carried out.";
  }
  write("toast", refusal);
  $("toast").hidden = !refusal;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), 8000);
  return !refusal;
}

// A command names the session and the question that were on the page, so it cannot hit a later one.
// The same command twice in a moment has one token, and the controller carries out each token once.
function command(action, fields) {
  const body = { action, session: view?.session, ...fields };
  const json = JSON.stringify(body);
  const token = sent?.json === json && performance.now() < sent.until ? sent.token : crypto.randomUUID();
  sent = { json, token, until: token === sent?.token && sent.until < Infinity ? sent.until : performance.now() + DOUBLE_CLICK_MS };
  return { ...body, token };
}

function setNote(text, session) {
  $("note-text").value = text;
  writtenFor = text ? session : null;
  showNote();
}

// The box is free at once for the next words. If the command fails, its text comes back before them.
async function sendText(action) {
  const [text, session] = [$("note-text").value, writtenFor];
  const body = command(action, { text, session: session.session });
  setNote("");
  if (await post("command", body)) return;
  if (action === "note" && sent.token === body.token) sent.until = Infinity; // it may have arrived after all
  setNote(`${text} ${$("note-text").value}`.trim(), session);
  if (isOrphan()) $("toast").append(" On the rig, add the note with: psyrig control note TEXT --journal FILE");
}

function confirm(title, text, verb, body) {
  write("confirm-title", title);
  write("confirm-text", text);
  write("confirm-yes", verb);
  $("confirm-yes").onclick = () => ($("confirm").close(), post("command", body));
  $("confirm").showModal();
}

const actions = {
  pause: () => (writtenFor && !isOrphan() ? sendText("pause") : post("command", command("pause"))),
  resume: () => post("command", command("resume")),
  repeat: () => post("command", command("repeat", { question: view.booth.question })),
  undo() {
    const { question, words } = view.answer;
    const text = `${words} The journal keeps it as retracted, and the question comes again.`;
    confirm(`Undo response ${question}?`, text, "Undo", command("undo", { question }));
  },
  stop() {
    const text = "Every response is kept, and the same psyrig run command resumes the session.";
    confirm(`Stop the session of ${view.participant}?`, text, "Stop session", command("stop"));
  },
};

for (const [action, act] of Object.entries(actions)) {
  document.querySelector(`[data-action=${action}]`).onclick = (event) => event.detail > 1 || act();
}
$("confirm-no").onclick = () => $("confirm").close();
$("note-text").oninput = () => {
  writtenFor = $("note-text").value ? (writtenFor ?? (view && { session: view.session, participant: view.participant })) : null;
  showNote();
};
$("note").onsubmit = (event) => {
  event.preventDefault();
  if (writtenFor) sendText("note");
};
$("discard").onclick = () => setNote("");
$("play").onclick = () =>
  post("steer", replay.position_s >= replay.length_s ? { is_held: false, position_s: 0 } : { is_held: !replay.is_held });
$("speed").onchange = () => steer({ speed: Number($("speed").value) });
$("position").oninput = () => (winding = true);
$("position").onchange = () => steer({ position_s: Number($("position").value) });

async function steer(steering) {
  winding = true;
  await post("steer", steering);
  setTimeout(() => (winding = false), POLL_MS); // a reply from before may still be on its way
}

async function poll() {
  let state;
  try {
    const reply = await fetch(`state?holds=${holds}`, { signal: AbortSignal.timeout(PATIENCE_MS) });
    state = reply.ok ? await reply.json() : { trouble: await reply.text() };
  } catch {
    state = { trouble: "The monitor does not answer. If it has ended, start it again with: psyrig monitor", gone: true };
  }
  setTimeout(poll, state.gone ? 1000 : POLL_MS);
  if (state.view) {
    showSession(state);
  } else if (state.gone && !replay && ["finished", "stopped"].includes(view?.phase)) {
    write("because", `${view.because} Disconnected: the monitor has ended.`); // final figures cannot go stale
    showControls(state);
  } else {
    showAbsence(state.trouble);
  }
}

poll();

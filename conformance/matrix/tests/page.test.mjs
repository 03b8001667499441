// Uses the page in headless Chromium, which the variable CHROMIUM names.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { load } from "../data.mjs";
import { render } from "../render.mjs";
import { MARKUP, writeToySuite } from "./toys.mjs";

const SUITE = fileURLToPath(new URL("../..", import.meta.url));
const DESKTOP = { width: 1280, height: 720 };
const PHONE = { width: 320, height: 640 };

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "matrix-"));
const toys = path.join(scratch, "toys.html");
fs.writeFileSync(toys, render(load(writeToySuite(path.join(scratch, "toys")))));
const real = path.join(scratch, "a folder/that is missing/real.html");
execFileSync(process.execPath, [path.join(SUITE, "matrix/build.mjs"), real]);

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
const page = await browser.newPage({ offline: true, permissions: ["clipboard-read", "clipboard-write"] });
page.setDefaultTimeout(20_000);
const problems = [];
page.on("pageerror", (error) => problems.push(error.message));
page.on("console", (message) => problems.push(message.text()));
page.on("request", (request) => request.isNavigationRequest() || problems.push(request.url()));
after(async () => {
  await browser.close();
  fs.rmSync(scratch, { recursive: true });
});

/** A test that also fails if the page logs an error or asks for anything but itself. */
function pageTest(name, file, use, viewport = DESKTOP) {
  test(name, async () => {
    await page.setViewportSize(viewport);
    await page.goto(`${pathToFileURL(file)}?${encodeURIComponent(name)}`);
    await use();
    assert.deepEqual(problems.splice(0), []);
  });
}

const texts = (selector) => page.locator(selector).allTextContents();
const text = (selector) => page.locator(selector).textContent();
const cell = (row, column) => page.locator(`[data-row="${row}"][data-column="${column}"]`);
const scores = (column) =>
  page
    .locator(`[data-column="${column}"]`)
    .evaluateAll((all) => Object.fromEntries(all.map((one) => [one.dataset.row, one.children[1].textContent])));
const focused = () => page.evaluate("`${document.activeElement.dataset.row} ${document.activeElement.dataset.column}`");
const ask = (question) => page.locator('[name="search"]').fill(question);
const tab = (name) => page.locator("#kinds span", { hasText: new RegExp(`^${name}`) }).click();
const facts = async (selector) => {
  const meanings = await texts(`${selector} dd`);
  return Object.fromEntries((await texts(`${selector} dt`)).map((term, at) => [term, meanings[at]]));
};
const section = (heading) => text(`details[open] h4:text-is("${heading}") + *`);
const open = async (address) => {
  await page.goto(`${page.url().split("#")[0]}#${address}`);
  await page.locator("details[open] h4").first().waitFor();
};
const readJson = (file) => JSON.parse(fs.readFileSync(path.join(SUITE, file), "utf8"));
const keptIn = (folder) => fs.readdirSync(path.join(SUITE, folder)).flatMap((name) => name.match(/^(.+)\.json$/)?.[1] ?? []);

pageTest("among faulty stores a pass is a refusal, and unnoticed damage stands out", toys, async () => {
  await tab("Damaged");
  assert.match(await text("#explanation"), /a pass is a refusal/);
  assert.doesNotMatch(await page.locator("body").innerText(), /read correctly/i);
  // To refuse every zfp store is not to notice the damage in one.
  assert.deepEqual(await scores("toy"), { all: "1/2", "format:v3": "1/2", "codec:zfp": "–", "type:float32": "–", "type:int8": "1/2" });
  assert.deepEqual(await texts(".total .badge"), ["1 unnoticed"]);
  assert.match((await texts("#legend li")).join("|"), /^Refused with an error \(a pass\)\|Damage unnoticed.*\|– Cannot be told/);
  await page.locator('[name="rows"]').selectOption("wrong");
  assert.deepEqual(Object.keys(await scores("toy")), ["all", "format:v3", "type:int8"]);
  await tab("Invalid");
  assert.match(await text("#explanation"), /a pass is a refusal/);
  assert.deepEqual(await texts(".total .badge"), ["1 accepted"]);
});

pageTest("a search takes combinations and plain words, and the totals follow it", toys, async () => {
  for (const [question, total] of [
    ["", "4/12"],
    ["v3, sharded, blosc, int8", "1/1"],
    ["  Version 3 SHARDS Blosc-compressed zstd ", "1/1"],
    ["Which libraries can read “big-endian” integers?", "1/1"],
    ["little endian, type:int8, v3", "2/4"],
    ["zstd", "1/2"],
    ["zstd or transposed", "1/3"],
    ["float32 without zip", "1/1"],
    ["v3 int8 without zstd or transposed", "2/3"],
    ["everything except zfp, float32", "1/2"],
    ["./conformance/stores/v3/toys/zstd/", "1/1"],
    ["transp", "0/1"],
    ["v3/toys/zfp", "0/2"],
  ]) {
    await ask(question);
    assert.deepEqual([question, await text('.total [data-column="toy"] .score'), await texts(".notice")], [question, total, []]);
  }
  await ask(`zstd, flaot32, not <b>`);
  assert.deepEqual(await texts("#status p"), ["Not understood, and left out: “flaot32”, “not”, “<b>”.", "2 valid stores match codec:zstd."]);
  assert.deepEqual(await facts("#answer"), { "Reads all": "able", "Reads some": "toy (1 of 2)" });
  await ask("float32 without zip");
  assert.deepEqual(await facts("#answer"), { "Reads all": "able, toy (1 not counted)" });
  await ask("does Toy read int8?");
  assert.deepEqual(await facts("#answer"), { "Reads some": "toy (3 of 5; 1 wrong; no v2)" });
  assert.deepEqual(await scores("able"), {});
});

pageTest("a question that no store of the suite meets is answered from the nearest", toys, async () => {
  await ask("sharded int8 big endian");
  assert.match(await text("#status"), /^No valid store matches all of .* may not work together/);
  assert.deepEqual(await scores("toy"), { "sharded, int8": "1/1", "int8, big endian": "1/1" });
  assert.deepEqual(await facts("#answer"), { "Reads every part": "able, toy" });
  await ask("v2 sharded");
  assert.deepEqual([await text("#status"), await text("#answer")], ["No valid store matches format:v2 + codec:sharding_indexed.", ""]);
});

pageTest("a feature is blamed only on evidence", toys, async () => {
  const rows = await scores("toy");
  // The one float16 store has zfp too. Of the float32 stores, zfp's is left out, and the zip's is not.
  assert.deepEqual(["codec:zfp", "type:float16", "type:float32", "type:string"].map((row) => rows[row]), ["0/2", "–", "1/2", "0/1"]);
  for (const [id, cause] of [
    ["v3/toys/zfp-half", /^It lacks codec:zfp in v3\. .* such as v3\/toys\/zfp, and reads v3\/toys\/float,/],
    ["v3/toys/text", /^It lacks type:string or codec:vlen-utf8 in v3; which of them cannot be told/],
    ["v3/toys/zipped", /^Cannot be told\. It reads no v3 store with store:zip/],
    ["v3/toys/odd", /^Cannot be told from the features/],
    ["v2/toys/old", /^It reads no v2 store at all/],
  ]) {
    await open(`row=all&column=toy&case=${id}`);
    assert.match(await section("The cause"), cause);
  }
});

pageTest("a wrong value is shown as numbers, with the first index that differs", toys, async () => {
  await open("row=all&column=toy&case=v3/toys/flipped");
  const expected = { Array: "/a, of int8", "First index that differs": "[1, 2]", Expected: "-3", Found: "7", "Elements that differ": "3 of 15" };
  assert.deepEqual(await facts("details[open]"), expected);
  await open("row=all&column=toy&case=v3/toys/nan");
  const nan = await facts("details[open]");
  assert.deepEqual([nan["First index that differs"], nan.Found], ["[0] of the selection, [4] of the array", "NaN with the bits 0x7fc00000"]);
  await open("kind=deviating&row=all&column=toy&case=v3/toys/loose");
  assert.deepEqual(await facts("details[open]"), { Array: "/a", Expected: "the shape [3, 5]", Found: "the shape [15]" });
});

pageTest("each command can be copied, and the first gets the runner", toys, async () => {
  await open("row=all&column=toy&case=v3/toys/flipped");
  const copied = [];
  for (const command of await page.locator(".command").all()) {
    await command.locator("button").click();
    await command.getByText("Copied").waitFor();
    copied.push(await page.evaluate("navigator.clipboard.readText()"));
  }
  assert.deepEqual(copied, [
    "pip install ./conformance/runner",
    "zarr-conformance --verbose v3/toys/flipped -- python adapter.py",
    "cargo xtask conformance --peer toy --verbose v3/toys/flipped",
    "python3 conformance/reproduce toy v3/toys/flipped",
  ]);
  await page.evaluate("delete Navigator.prototype.clipboard");
  await page.locator(".command button").first().click();
  assert.equal(await page.evaluate("getSelection().toString().trim()"), copied[0]);
});

pageTest("writers are shown with the validator's verdict and every reader's", toys, async () => {
  await tab("From writers");
  assert.deepEqual(await texts(".score"), ["3/3", "3/3", "3/3", "1/3", "1/3", "0/1", "0/1", "1/1"]);
  assert.deepEqual(await texts(".badge"), ["1 wrong", "1 crashed", "1 invalid"]);
  await open("kind=written&row=toy&column=able&case=toy/v3/plain");
  assert.equal(await section("The store is invalid, so its writer may be at fault"), `${MARKUP}\nRules broken: fill-null`);
  await open("kind=written&row=toy&column=validation&case=toy/v3/plain");
  assert.match(await section("What happened"), /fill-null$/);
  await page.goto(page.url().replace(/#.*/, "#"));
  await ask("Who writes v3 int8?");
  assert.deepEqual(await facts("#answer"), {
    "Writes all": "able, toy",
    "Writes invalid stores": "toy",
    "Reads all that was written": "toy",
    "Reads some": "able (1 of 2)",
  });
  await ask("Can toy read what able writes, sharded?");
  assert.deepEqual([await texts(".score"), await scores("toy")], [["1/1", "1/1", "0/1"], { able: "0/1" }]);
});

pageTest("every step is in the address, and Back undoes it", toys, async () => {
  const seen = () =>
    page.evaluate(`JSON.stringify([
      [...new FormData(document.forms[0])], document.querySelector("main").innerText,
      [...document.querySelectorAll("dialog[open] :is(h2, details[open] summary)")].map((one) => one.textContent)])`);
  const steps = [
    () => page.locator('[name="search"]').pressSequentially("int8 v3"),
    () => ask("integers"),
    () => page.locator('[name="format"]').selectOption("v3"),
    () => page.locator('[name="show"][value="able"]').uncheck(),
    () => tab("Damaged"),
    () => cell("all", "toy").click(),
    () => page.locator("summary").nth(1).click(),
    () => page.keyboard.press("Escape"),
  ];
  const states = [await seen()];
  for (const step of steps) {
    const before = page.url();
    await step();
    await page.waitForURL((url) => url.href !== before);
    states.push(await seen());
  }
  assert.equal(new Set(states.slice(0, -1)).size, steps.length);
  for (const state of states.slice(0, -1).reverse()) {
    await page.goBack();
    assert.equal(await seen(), state);
  }
  for (let step = 0; step < 7; step++) await page.goForward();
  await page.reload();
  assert.equal(await seen(), states[7]);
  await page.keyboard.press("Escape");
  assert.equal(await focused(), "all toy");
  await page.goto(page.url().replace(/#.*/, "#kind=constructor&rows=%&format=v9&show=gone&row=gone&column=toy"));
  assert.equal(await seen(), states[0]);
});

pageTest("text from cases and implementations stays text", toys, async () => {
  await open("row=all&column=toy&case=v3/toys/flipped");
  assert.deepEqual(await texts("details[open] :is(summary span, li)"), [MARKUP, `toy.order (must) ${MARKUP}`]);
  assert.equal(await page.locator("a").getAttribute("href"), "https://example.org/toy/blob/abc/toy.rst?plain=1#L3-L4");
  await open("row=all&column=toy&case=v3/toys/odd");
  assert.equal(await section("What happened"), MARKUP);
  assert.deepEqual(await texts("thead small"), ["1.0", MARKUP]);
  assert.equal(await page.locator("img").count(), 0);
});

pageTest("text has the contrast that WCAG asks for, light and dark", toys, async () => {
  const luminance = (colour) => {
    const linear = colour.match(/\d+/g).map((byte) => (byte <= 10 ? byte / 255 / 12.92 : ((byte / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2];
  };
  await ask("who writes nonsense v3");
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    const pairs = await page.locator("main :not(:has(*), :empty)").evaluateAll((all) => {
      const style = (one) => one.ownerDocument.defaultView.getComputedStyle(one);
      const behind = (one) => (style(one).backgroundColor.startsWith("rgba") ? behind(one.parentElement) : style(one).backgroundColor);
      return all.map((one) => [style(one).color, behind(one)]);
    });
    assert.ok(pairs.length > 30);
    for (const pair of pairs) {
      const [dark, light] = pair.map(luminance).sort((a, b) => a - b);
      assert.ok((light + 0.05) / (dark + 0.05) >= 4.5, `${colorScheme}: ${pair}`);
    }
  }
});

pageTest("the totals are those of the kept results", real, async () => {
  const isValid = (id) =>
    fs.existsSync(path.join(SUITE, "stores", id, "case.json")) &&
    ["refuse", "deviates"].every((member) => !(member in readJson(`stores/${id}/case.json`)));
  const score = (kept, passes) => (kept.length ? `${kept.filter(passes).length}/${kept.length}` : "–");
  const passed = ({ outcome }) => outcome === "passed";
  const where = (cases, wanted) => Object.entries(cases).flatMap(([id, kept]) => (kept.outcome !== "skipped" && wanted(id) ? kept : []));
  for (const reader of keptIn("results")) {
    assert.equal((await scores(reader)).all, score(where(readJson(`results/${reader}.json`).cases, isValid), passed), reader);
  }
  await ask(await page.locator('[name="search"]').getAttribute("placeholder"));
  assert.deepEqual(await texts(".notice"), []);
  assert.match(await text("#status"), /^\d+ valid stores? match/);
  const answer = await facts("#answer");
  assert.match(answer["Reads all"], /^zarrkit, .*tensorstore/);
  assert.match(answer["Reads none"], /zarr\.js \(no v3\)/);

  const { version } = readJson("results/zarr-python-3.json");
  await ask(`zarr-python ${version.replace(/\.\d+$/, "")}`);
  assert.deepEqual([await texts(".notice"), await texts("thead small")], [[], [version]]);

  await ask("");
  await tab("From writers");
  const writers = keptIn("results/writers");
  assert.ok(keptIn("results").length >= 10 && writers.length >= 5);
  const each = (scoreOf) => Object.fromEntries(writers.map((writer) => [writer, scoreOf(writer)]));
  const written = (writer) => Object.values(readJson(`results/writers/${writer}.json`).descriptions).filter(({ outcome }) => outcome === "written");
  assert.deepEqual(await scores("validation"), each((writer) => score(written(writer), ({ valid }) => valid)));
  for (const reader of keptIn("results/read-back")) {
    const { cases } = readJson(`results/read-back/${reader}.json`);
    assert.deepEqual(await scores(reader), each((writer) => score(where(cases, (id) => id.startsWith(`${writer}/`)), passed)), reader);
  }
});

for (const viewport of [PHONE, DESKTOP]) {
  pageTest(
    `at ${viewport.width} pixels every column is in sight, and so is the focus`,
    real,
    async () => {
      const overflows = (selector) => page.locator(selector).evaluate((found) => found.scrollWidth > found.clientWidth);
      const isInSight = `(({ left, top, right, bottom }) => [[left + 2, top + 2], [right - 2, bottom - 2]].every(
        (corner) => document.activeElement.contains(document.elementFromPoint(...corner))))(document.activeElement.getBoundingClientRect())`;
      const [last, previous] = keptIn("results").filter((id) => id !== "zarrkit").reverse();
      assert.equal(await overflows("html"), false);
      assert.notEqual(await page.locator("thead").isVisible(), await cell("all", last).locator(".name").isVisible());
      await page.locator('[name="rows"]').focus();
      await page.keyboard.press("Tab");
      assert.equal(await focused(), "all zarrkit");
      for (const key of "ArrowUp ArrowLeft Control+End PageUp ArrowUp Control+Home End ArrowRight ArrowDown ArrowLeft".split(" ")) {
        await page.keyboard.press(key);
        assert.ok(await page.evaluate(isInSight), key);
      }
      assert.equal(await focused(), `format:draft ${previous}`);
      assert.match(await cell("format:draft", previous).getAttribute("aria-label"), / · format:draft: \d+\/\d+ read\. /);
      await page.keyboard.press("Enter");
      await page.locator("details[open] h4").first().waitFor();
      assert.equal(await overflows("#cases"), false);
      await page.keyboard.press("Escape");
      assert.equal(await focused(), `format:draft ${previous}`);
      assert.equal(await page.locator('td [tabindex="0"]').count(), 1);
    },
    viewport,
  );
}

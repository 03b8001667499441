// Uses the page in headless Chromium, which the variable CHROMIUM names.

import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { load } from "../data.mjs";
import { render } from "../render.mjs";

const SUITE = fileURLToPath(new URL("../..", import.meta.url));
const HOSTILE = `</script><img src=x onerror="document.title='run'"> $& {{script}} <!--`;

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "matrix-"));
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
after(async () => {
  await browser.close();
  fs.rmSync(scratch, { recursive: true });
});

const readJson = (file) => JSON.parse(fs.readFileSync(file, "utf8"));

function save(file, text) {
  fs.mkdirSync(path.dirname(path.join(scratch, file)), { recursive: true });
  fs.writeFileSync(path.join(scratch, file), text);
  return pathToFileURL(path.join(scratch, file)).href;
}

/** A suite that is small enough to count by eye: each case's name, feature, members and outcome. */
function toySuite() {
  const cases = [
    ["v3/toys/plain", "codec:bytes", {}, "passed"],
    ["v3/toys/flipped", "codec:bytes", { clauses: ["toy.order"], about: HOSTILE }, "wrong-value"],
    ["v3/toys/zfp", "codec:zfp", {}, "rejected"],
    ["v3/toys/open", "codec:bytes", {}, "skipped"],
    ["v3/toys/new", "codec:bytes", {}, undefined],
    ["v2/toys/old", "codec:bytes", {}, "unsupported"],
    ["v3/toys/short", "codec:bytes", { fault: "chunk" }, "accepted"],
    ["v3/toys/short-zfp", "codec:zfp", { fault: "chunk" }, "passed"],
  ];
  for (const [id, codec, members] of cases) {
    const features = [`format:${id.slice(0, 2)}`, codec, "type:int8"];
    save(`toys/stores/${id}/case.json`, JSON.stringify({ about: "A toy.", features, ...members }));
  }
  const results = Object.fromEntries(cases.map(([id, , , outcome]) => [id, outcome && { outcome, detail: HOSTILE }]));
  save("toys/results/toy.json", JSON.stringify({ name: "toy", version: HOSTILE, cases: results }));
  const clauses = [{ id: "toy.order", level: "must", text: HOSTILE, path: "toy.rst", lines: [3, 4] }];
  save("toys/clauses/toy.json", JSON.stringify({ repository: "https://example.org/toy", commit: "abc", clauses }));
  return path.join(scratch, "toys");
}

const real = save("real.html", render(load(SUITE)));
const toys = save("toys.html", render(load(toySuite())));

/** A test that also fails if the page logs an error or asks for anything but itself. */
function pageTest(name, url, use, options = {}) {
  test(name, async () => {
    const page = await browser.newPage({ offline: true, ...options });
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => problems.push(message.text()));
    page.on("request", (request) => request.url().startsWith(url) || problems.push(request.url()));
    await page.goto(url);
    await use(page);
    assert.deepEqual(problems, []);
    await page.close();
  });
}

const texts = (page, selector) => page.locator(selector).allTextContents();
const rows = (page) => texts(page, 'th[scope="row"]');
const cell = (page, name, feature) => page.locator(`td button[aria-label^="${name} "][aria-label*=" · ${feature}:"]`);
const focused = (page) => page.evaluate("document.activeElement.ariaLabel");

pageTest("there are seven columns, whose totals are those of the kept results", real, async (page) => {
  const ids = ["zarrkit", "tensorstore", "zarr-js", "zarr-python-2", "zarr-python-3", "zarrita", "zarrs"];
  const kept = ids.map((id) => readJson(path.join(SUITE, "results", `${id}.json`)));
  assert.deepEqual(await texts(page, "thead th"), ["Feature", ...kept.map(({ name, version }) => name + version)]);
  const isValid = (id) => {
    const file = path.join(SUITE, "stores", id, "case.json");
    return fs.existsSync(file) && ["refuse", "deviates"].every((member) => !(member in readJson(file)));
  };
  const totals = kept.map(({ cases }) => {
    const counted = Object.entries(cases).filter(([id, { outcome }]) => outcome !== "skipped" && isValid(id));
    return `${counted.filter(([, { outcome }]) => outcome === "passed").length}/${counted.length}`;
  });
  assert.deepEqual(await texts(page, ".total .score"), totals);
});

pageTest("filters narrow the table, and survive a reload", real, async (page) => {
  await page.getByRole("searchbox").fill(" SHARDING_ ");
  await page.getByLabel("zarr-js", { exact: true }).uncheck();
  await page.reload();
  assert.deepEqual(await rows(page), ["All valid stores", "sharding_indexed"]);
  assert.equal(await page.locator(".total td").count(), 6);
  await page.locator('[name="format"]').selectOption("v2");
  assert.equal(await page.getByRole("status").textContent(), "No feature matches these filters.");
});

pageTest("the table works by keyboard", real, async (page) => {
  await page.getByRole("checkbox").last().focus();
  await page.keyboard.press("Tab");
  assert.match(await focused(page), /^zarrkit .* all stores/);
  for (const key of ["ArrowUp", "ArrowLeft", "End", "ArrowRight", "ArrowDown", "ArrowLeft"]) await page.keyboard.press(key);
  assert.match(await focused(page), /^zarrita .* format:draft/);
  await page.keyboard.press("Enter");
  assert.match(await page.locator("dialog[open] h2").textContent(), /^zarrita .* format:draft$/);
  await page.locator("summary").nth(1).press("Enter");
  assert.match(await page.locator("details[open] .command").nth(1).textContent(), /--peer zarrita --verbose draft\//);
  await page.keyboard.press("Escape");
  assert.match(await focused(page), /^zarrita .* format:draft/);
  assert.equal(await page.locator('td [tabindex="0"]').count(), 1);
});

pageTest(
  "on a telephone, only the table scrolls sideways",
  real,
  async (page) => {
    const overflows = (selector) => page.locator(selector).evaluate((found) => found.scrollWidth > found.clientWidth);
    assert.deepEqual([await overflows("html"), await overflows(".frame")], [false, true]);
    await cell(page, "zarrs", "codec:gzip").click();
    assert.equal(await overflows("dialog"), false);
    await page.getByRole("button", { name: "Close" }).click();
    assert.equal(await page.locator("dialog").isVisible(), false);
  },
  { viewport: { width: 340, height: 640 } },
);

pageTest("wrong values stand apart, and a missing feature counts only in its own row", toys, async (page) => {
  assert.deepEqual(await rows(page), ["All valid stores", "v2", "v3", "bytes", "zfp", "int8"]);
  assert.deepEqual(await texts(page, ".score"), ["1/4", "0/1", "1/3", "1/2", "0/1", "1/2"]);
  assert.deepEqual(await texts(page, ".badge"), Array(4).fill("1 wrong"));
  await page.locator('[name="rows"]').selectOption("wrong");
  assert.deepEqual(await rows(page), ["All valid stores", "v3", "bytes", "int8"]);

  await page.locator('[name="rows"]').selectOption("");
  await page.getByText("Damaged", { exact: true }).click();
  assert.deepEqual(await rows(page), ["All damaged stores", "v3", "bytes", "zfp", "int8"]);
  // To refuse every zfp store is not to notice the damage in one.
  assert.deepEqual(await texts(page, ".score"), ["0/1", "0/1", "0/1", "–", "0/1"]);
});

pageTest("a cell opens onto its cases, whose text stays text", toys, async (page) => {
  await cell(page, "toy", "type:int8").click();
  assert.deepEqual(await texts(page, "h3"), ["Wrong values, without an error (1)", "Read correctly (1)", "Not counted (3)"]);
  assert.deepEqual(await texts(page, "details[open] pre"), [HOSTILE, "cargo xtask conformance --peer toy --verbose v3/toys/flipped"]);
  assert.deepEqual(await texts(page, "details[open] :is(summary span, li)"), [HOSTILE, `toy.order (must) ${HOSTILE}`]);
  assert.equal(await page.getByRole("link").getAttribute("href"), "https://example.org/toy/blob/abc/toy.rst?plain=1#L3-L4");
  assert.deepEqual(await texts(page, "thead small"), [HOSTILE]);
  assert.equal(await page.locator("img").count(), 0);
});

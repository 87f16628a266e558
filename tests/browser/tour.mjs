// Uses the local page of the sample home as a person would. Its arguments are the link, and a folder
// for screenshots. It prints one line for each step that has worked.

import assert from "node:assert/strict";
import { existsSync, renameSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";

const [link, pictures] = process.argv.slice(2);
const executablePath = process.env.CHROMIUM
  ?? process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium")).find(existsSync);
assert(executablePath, "put `chromium` on the PATH, or name it in CHROMIUM");

const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
const wide = { width: 1180, height: 760 };
const page = await browser.newPage({ viewport: wide });
const faults = [];
page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
page.on("pageerror", (error) => faults.push(error.message));
page.on("request", (request) => request.url().startsWith(new URL(link).origin) || faults.push(request.url()));

const visit = (name) => page.getByRole("link", { name }).first().click().then(() => page.waitForLoadState());
const see = (text, within = page) => within.getByText(text).first().waitFor();
const row = (key) => page.locator(`form:has(input[name=key][value="${key}"])`);

async function search(words, key) {
  await page.getByRole("searchbox").fill(words);
  await page.waitForURL((address) => address.searchParams.get("q") === words);
  await row(key).waitFor();
}

// The page as it is now must be accessible in both colour schemes, and fit a narrow window.
async function inspect(name) {
  await page.evaluate(axe.source);
  for (const [look, colorScheme, size] of [["light", "light", wide], ["dark", "dark", wide], ["narrow", "light", { width: 360, height: 760 }]]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(size);
    const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
    for (const { id, nodes } of violations.filter((it) => ["serious", "critical"].includes(it.impact))) {
      faults.push(`${name}, ${look}: ${id} in ${nodes[0].html}`);
    }
    if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth)) faults.push(`${name}, ${look}: too wide`);
    await page.screenshot({ path: join(pictures, `${name}-${look}.png`), caret: "initial" });
  }
  await page.setViewportSize(wide);
}

async function step(name, work) {
  await work();
  assert.deepEqual(faults, []);
  console.log(name);
}

try {
  await step("saw every page", async () => {
    await page.goto(link);
    for (const name of ["Overview", "Objects", "Tools", "Assistants", "Settings"]) {
      await visit(name);
      await page.getByRole("heading", { name, level: 1 }).waitFor();
      await inspect(name.toLowerCase());
    }
    await page.goto(`${page.url()}?only=managed`);
    await page.screenshot({ path: join(pictures, "readme.png"), caret: "initial" });
    await visit("Settings");
  });

  await step("changed a setting by keyboard", async () => {
    await search("saving energy", "DataApp.IsSavingEnergy");
    await row("DataApp.IsSavingEnergy").getByRole("switch").press("Space");
    await see("Set by you", row("DataApp.IsSavingEnergy"));
    assert.equal(await page.locator(":focus").getAttribute("role"), "switch");
  });

  await step("met a lock", async () => {
    await search("update interval", "DataApp.UpdateInterval");
    await see("ask helpdesk@acme.example.org", row("DataApp.UpdateInterval"));
    assert(await row("DataApp.UpdateInterval").getByRole("combobox").isDisabled());
    await row("DataApp.UpdateInterval").locator("summary").click();
    await see('"HOURLY"', row("DataApp.UpdateInterval"));
    await inspect("lock");
  });

  const timeout = row("DataApp.HttpClientTimeoutSeconds");
  await step("kept a refused value", async () => {
    await search("http", "DataApp.HttpClientTimeoutSeconds");
    await timeout.getByRole("textbox").fill("soon");
    await page.keyboard.press("Enter");
    await timeout.getByRole("alert").waitFor();
    assert.equal(await timeout.getByRole("textbox").inputValue(), "soon");
    await inspect("refusal");
  });

  await step("saw a lock arrive, and kept what was typed", async () => {
    await timeout.getByRole("textbox").pressSequentially("12");
    const typed = await timeout.getByRole("textbox").inputValue();
    renameSync("arriving", "home/plugins/.config/night-shift");
    await see("Locked by Night shift", row("DataApp.ExternalHttpCustomRootCertificatesEnabled"));
    assert.equal(await page.locator(":focus").inputValue(), typed);
  });

  await step("imported a snippet", async () => {
    await visit("Objects");
    await visit("Profiles");
    await visit("Import a snippet");
    await page.getByLabel("Snippet").fill(`CONFIG["PROFILES"][#CONFIG["PROFILES"]+1] = {
      ["Id"] = "0b9e5d1a-3c47-4e28-9f60-7a1d2c3b4e5f", ["Name"] = "Pasted", ["NeedToKnow"] = "Pumps", ["Actions"] = "Be brief." }`);
    await page.getByRole("button", { name: "Preview" }).click();
    await see("Pasted, for Profiles");
    await inspect("import");
    await page.getByRole("button", { name: "Agree and import" }).click();
    await page.getByRole("heading", { name: "Pasted", level: 1 }).waitFor();
    await inspect("object");
  });

  await step("filled an assistant", async () => {
    await visit("Assistants");
    await visit("Meeting minutes");
    await page.getByRole("button", { name: "Show an example" }).click();
    await see("End with a list of tasks.", page.locator("#prompt"));
    assert.match(await page.getByLabel("Your notes").inputValue(), /^Pump P-200/);
    await page.getByLabel("Language").selectOption("Deutsch");
    await page.getByLabel("Your notes").pressSequentially("Call Bo. ");
    await see(/in German\..*Call Bo\./s, page.locator("#prompt"));
    await inspect("assistant");
  });

  await step("called a tool", async () => {
    await visit("Tools");
    await visit("csv_report");
    await see("Held back");
    await page.getByLabel("For the provider").fill("Acme Chat");
    await page.getByRole("button", { name: "Show" }).click();
    await page.waitForURL(/provider=/);
    await page.getByLabel("Columns").fill("Pump");
    await page.getByLabel("Rows").fill('[["P-200"]]');
    await page.getByRole("button", { name: "Call" }).click();
    await see(/Saved .*report\.csv/);
    await inspect("tool");
  });

  await page.context().setOffline(true);
  await page.getByRole("button", { name: "Call" }).click();
  await see("The server has stopped. Run “moonkeep ui” again");
  console.log("heard that the server has stopped");
} catch (error) {
  await page.screenshot({ path: join(pictures, "failure.png"), fullPage: true });
  throw error;
} finally {
  await browser.close();
}

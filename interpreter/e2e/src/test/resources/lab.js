// node lab.js URL CHROMIUM FOLDER
// Runs quickstart.ipynb in JupyterLab, interrupts a job, and leaves screenshots in the folder.
const assert = require('assert');
const { chromium } = require('playwright-core');

const [url, executablePath, folder] = process.argv.slice(2);

(async () => {
  const browser = await chromium.launch({ executablePath, args: ['--disable-background-networking'] });
  const page = await browser.newPage({ viewport: { width: 1000, height: 1250 } });
  page.setDefaultTimeout(90000);
  const output = (selector, hasText) => page.locator(`.jp-OutputArea ${selector}`, { hasText }).first();
  const menu = async (name, command) => {
    await page.locator('.lm-MenuBar-item', { hasText: name }).click();
    await page.locator(`.lm-Menu-item[data-command="${command}"]`).click();
  };
  try {
    await page.goto(url);
    await page.getByText('envspark | Idle').waitFor();
    await page.keyboard.press('Control+b');
    await menu('Run', 'runmenu:run-all');
    await output('div', /Installing|Packing|Waiting for YARN/).locator('progress').waitFor();
    await page.screenshot({ path: `${folder}/building.png` });
    await output('div', /\| yarn \| application_/).waitFor();
    await output('table', 'Lisbon').waitFor();
    await output('img').waitFor();
    await page.screenshot({ path: `${folder}/results.png`, clip: { x: 0, y: 0, width: 1000, height: 980 } });

    await page.locator('.jp-Notebook-footer').click();
    const run = async (code) => {
      await page.locator('.jp-Cell.jp-mod-active .cm-content').fill(code);
      await page.keyboard.press('Shift+Enter');
    };
    await run('sc.range(4, numSlices=4).map(lambda x: __import__("time").sleep(600 * x)).count()');
    await output('div', 'Spark: 1 of 4 tasks').waitFor();
    await page.screenshot({ path: `${folder}/job.png` });
    await page.locator('[data-command="notebook:interrupt-kernel"]').click();
    await output('pre', 'KeyboardInterrupt').waitFor();
    await page.getByText('envspark | Idle').waitFor();
    await page.locator('.jp-InputPrompt', { hasText: '[6]' }).waitFor();
    await run('print("rows:", trips.count())');
    assert.match(await output('pre', 'rows:').innerText(), /rows: 20000/);
  } finally {
    await page.screenshot({ path: `${folder}/end.png` });
    await browser.close();
  }
})().catch((error) => {
  console.error(error);
  process.exit(1);
});

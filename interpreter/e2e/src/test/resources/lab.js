// node lab.js CHROMIUM URL FOLDER ENVIRONMENT
// Runs quickstart.ipynb in JupyterLab, interrupts a job, answers input(), stops a debugger and a stream,
// and sorts, filters and pages a table. Then, in beside.ipynb, adds plotly to the environment file and
// draws. Nothing but the server is reached. It leaves screenshots in the folder, and prints the status
// line that names the application.
const assert = require('assert');
const fs = require('fs');
const { chromium } = require('playwright-core');

const [executablePath, url, folder, environment] = process.argv.slice(2);

(async () => {
  const browser = await chromium.launch({ executablePath, args: ['--disable-background-networking'] });
  const page = await browser.newPage({ viewport: { width: 1000, height: 1250 } });
  page.setDefaultTimeout(90000);
  await page.route((address) => address.hostname !== '127.0.0.1', (route) => route.abort());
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
    console.log(await output('div', /\| yarn \| application_/).innerText());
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

    const last = page.locator('.jp-CodeCell').nth(-2);
    const stop = async () => {
      await page.locator('[data-command="notebook:interrupt-kernel"]').click();
      await last.locator('.jp-InputPrompt', { hasText: /\d/ }).waitFor();
    };
    const job = 'sc.range(1).map(lambda x: __import__("time").sleep(1) or x).count()';
    await run(`${job}; print("got", input("go?"))`);
    await last.locator('.jp-Stdin-input').waitFor();
    // The bar of the job would be taken away in this time.
    await page.waitForTimeout(1000);
    await last.locator('.jp-Stdin-input').fill('yes');
    await last.locator('.jp-Stdin-input').press('Enter');
    await output('pre', 'got yes').waitFor();
    // A prompt gives the focus back to its cell.
    await page.locator('.jp-Notebook-footer').click();
    await run('kept = 7; breakpoint(); kept = 8');
    await last.locator('.jp-Stdin-input').waitFor();
    await stop();
    assert.ok((await last.innerText()).split('KeyboardInterrupt').length <= 3);
    await page.locator('.jp-Notebook-footer').click();
    // It prints as tqdm does.
    await run(`for n in 0, 1, 2: print(f"\\rkept {kept}, step {n}", end=""); n < 2 and ${job}`);
    await last.locator('.jp-InputPrompt', { hasText: /\d/ }).waitFor();
    assert.equal((await last.locator('.jp-OutputArea').innerText()).trim(), 'kept 7, step 2');
    await run('spark.conf.set("spark.sql.shuffle.partitions", 2)\n' +
      'display(spark.readStream.format("rate").load().selectExpr("value % 2 odd").groupBy("odd").count())');
    await last.getByText(/Streaming: [\d.]+ rows\/s, [1-9]/).waitFor();
    await last.locator('td').nth(3).waitFor();
    await page.screenshot({ path: `${folder}/stream.png` });
    await stop();
    await last.getByText('The stream was stopped after').waitFor();
    assert.equal(await last.locator('td').count(), 4);

    // As doubles, all of the column "big" would be equal.
    await run(`%%sql
      select id, 9007199254740992000 + id * 7 % 45 big, if(id = 3, null, (id - 2) * 5e6) real,
        if(id = 44, '<b>odd</b>', '$5 and $6') text from range(0, 45, 1, 1)`);
    const table = output('.envspark-table', 'big');
    const column = (number) => table.locator(`td:nth-child(${number}):visible`).allInnerTexts();
    const press = (name) => table.getByRole('button', { name }).click();
    await table.getByText('Rows 1 to 20 of 45').waitFor();
    await press('big');
    assert.deepEqual(await column(2), Array.from({ length: 20 }, (_, i) => `${9007199254740992000n + BigInt(i)}`));
    await press('real');
    assert.deepEqual((await column(3)).slice(0, 4), ['-1.0E7', '-5000000.0', '0.0', '1.0E7']);
    await press('real');
    await press('Next');
    await press('Next');
    assert.deepEqual(await column(1), ['4', '2', '1', '0', '3']);
    assert.deepEqual(await column(4), Array(5).fill('$5 and $6'));
    await page.screenshot({ path: `${folder}/table.png` });
    // Outside the box, "d d" deletes a cell.
    await table.getByPlaceholder('Filter').pressSequentially('ODd');
    assert.deepEqual(await column(4), ['<b>odd</b>']);
    await page.locator('.jp-Notebook-footer').click();

    await run(`%%sql
      explain formatted select 1;
      select named_struct('a', 1, 'b', array(named_struct('c.d', x'ff', 'e', null), null)),
        map('k', named_struct('n', 1, 'n', 2)), cast(repeat('a', 200000) as binary)`);
    assert.match(await output('pre', 'Physical Plan').innerText(), /^== Physical Plan ==\n/);
    const nested = output('.envspark-table', 'Long binary values');
    await nested.waitFor();
    assert.deepEqual(await nested.locator('td').allInnerTexts(),
      ['{a: 1, b: [{c.d: 0xFF, e: null}, null]}', '{k -> {n: 1, n: 2}}', `0x${'61'.repeat(16)}... (200000 bytes)`]);
    assert.equal(await page.locator('.jp-OutputArea mjx-container').count(), 0);

    await page.goto(url.replace('lab/tree/quickstart', 'lab/workspaces/other/tree/beside'));
    await page.getByText('envspark | Idle').waitFor();
    await menu('Run', 'runmenu:run-all');
    await output('pre', '%conda install plotly').waitFor();
    // A cell that is sent before the failed one has ended is not run.
    await page.locator('.jp-InputPrompt', { hasText: '[2]' }).waitFor();
    await page.getByText('envspark | Idle').waitFor();
    fs.writeFileSync(environment, fs.readFileSync(environment, 'utf8').replace('pandas', 'pandas, plotly'));
    await page.locator('.jp-Notebook-footer').click();
    await run('import plotly.express as px; px.bar(y=[1, 2], title="own").show()');
    await output('.gtitle', 'own').waitFor();
    await run('spark.range(3).selectExpr("id", "id as y").plot.line(x="id", y="y", title="spark")');
    await output('.gtitle', 'spark').waitFor();
    await run('import ipywidgets, time\n@ipywidgets.interact(n=(1, 3))\n' +
      'def f(n): print("sum", sc.range(n).map(lambda x: time.sleep(0.5) or x).sum())');
    await output('pre', 'sum 1').waitFor();
    await page.locator('.noUi-handle').press('ArrowRight');
    await output('pre', 'sum 3').waitFor();
    assert.equal(await page.locator('.jp-OutputArea progress').count(), 0);
  } finally {
    await page.screenshot({ path: `${folder}/end.png` });
    await browser.close();
  }
})().catch((error) => {
  console.error(error);
  process.exit(1);
});

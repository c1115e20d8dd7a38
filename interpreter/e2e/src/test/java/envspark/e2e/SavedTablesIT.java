package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** Without Hive, a notebook and a job that run at once share their saved tables. */
class SavedTablesIT {
  /** The two take turns through files. */
  private static final String COMMON =
      """
      import glob, os, pathlib, threading, time
      def until(condition):
          while not condition():
              assert not os.path.exists('ended') or condition(), 'The other has ended too early.'
              time.sleep(0.05)
      def say(word): pathlib.Path(word).touch()
      def hear(word): until(lambda: os.path.exists(word))
      def rows(query): return [tuple(row) for row in spark.sql(query).collect()]
      def append(table, count): spark.range(0, count, 1, 1).write.mode('append').saveAsTable(table)
      def append_slowly(table, millis):
          # Returns when the first of two rows is written, and the second has yet to come.
          two = spark.range(0, 2, 1, 2).where(f"reflect('java.lang.Thread', 'sleep', id * {millis}) is not null")
          write = threading.Thread(target=two.write.mode('append').saveAsTable, args=[table], daemon=True)
          write.start()
          until(lambda: glob.glob(f'spark-warehouse/{table}/_temporary/0/task_*') or not write.is_alive())
      """;

  /**
   * Runs generated pairs of statements on one table at once, each pair on what the last one left.
   * The rows, the folders and the failures must be those of one of the pair's two serial orders.
   */
  private static final String RACES =
      """
      import random
      from concurrent.futures import ThreadPoolExecutor
      def run(session, kind, layout, id, p):
          # The row is slow to come, so that the other statement falls into this one.
          query = f"select id, {p} p from range({id}, {id + 1}, 1, 1) where reflect('java.lang.Thread', 'sleep', 150L) is not null"
          if kind in ('append', 'overwrite', 'ignore', 'error'):
              writer = session.sql(query).write.mode(kind)
              (writer.partitionBy('p') if layout else writer).saveAsTable('raced')
          elif kind == 'insertInto':
              session.sql(query).write.insertInto('raced')
          else:
              session.sql({
                  'insert': f'insert into raced {query}',
                  'replace': f'insert overwrite raced {query}',
                  'create': f'create table raced using parquet {layout} as {query}',
                  'drop': 'drop table raced',
                  'truncate': 'truncate table raced',
                  'away': 'alter table raced rename to aside',
                  'back': 'alter table aside rename to raced'}[kind])
      def predict(tables, kind, layout, id, p):
          # Returns the tables after a statement that runs alone, or None if it fails.
          if kind in ('away', 'back'):
              old, new = ('raced', 'aside') if kind == 'away' else ('aside', 'raced')
              return {new: tables[old]} if list(tables) == [old] else None
          if kind == 'overwrite' or 'raced' not in tables:
              creates = kind in ('append', 'overwrite', 'ignore', 'error', 'create')
              return {**tables, 'raced': (layout, [(id, p)])} if creates else None
          has, old = tables['raced']
          if kind in ('error', 'create') or kind == 'append' and layout != has:
              return None
          if kind == 'drop':
              return {name: table for name, table in tables.items() if name != 'raced'}
          others = [row for row in old if has and row[1] != p]
          new = {'ignore': old, 'truncate': [], 'replace': others + [(id, p)]}.get(kind, old + [(id, p)])
          return {**tables, 'raced': (has, sorted(new))}
      def serially(tables, statements):
          failed = set()
          for statement in statements:
              after = predict(tables, *statement)
              if after is None:
                  failed.add(statement)
              else:
                  tables = after
          return tables, failed
      def race(seed, count):
          pick, tables = random.Random(seed), {}
          sessions = [spark.newSession(), spark.newSession()]
          for session in sessions:
              session.conf.set('spark.sql.sources.partitionOverwriteMode', 'dynamic')
          def attempt(session, statement, delay):
              time.sleep(delay)
              try:
                  run(session, *statement)
              except Exception as error:
                  return str(error)
          kinds = 'append overwrite ignore error insertInto insert replace create drop truncate away back'.split()
          known = [('append', 'append'), ('append', 'overwrite'), ('overwrite', 'append'), ('overwrite', 'overwrite'),
                   ('overwrite', 'insert'), ('overwrite', 'truncate'), ('replace', 'drop')]
          for n in range(count):
              layouts = ['partitioned by (p)'] if n < len(known) else ['', 'partitioned by (p)']
              possible = [kind for kind in kinds if predict(tables, kind, '', 0, 0) not in (None, tables)]
              pair = known[n] if n < len(known) else (pick.choice(possible), pick.choice(kinds))
              both = [(kind, pick.choice(layouts), 2 * n + p, p) for p, kind in enumerate(pair)]
              with ThreadPoolExecutor(2) as threads:
                  errors = list(threads.map(attempt, sessions, both, [0, 0.12 if n < len(known) else pick.choice([0, 0.03, 0.12])]))
              # An insert may be refused, if the table has gone or changed since it was planned.
              ran = [s for s, error in zip(both, errors) if 'Nothing was written' not in (error or '')]
              failed = {s for s, error in zip(both, errors) if error and s in ran}
              names = [name for name in ('raced', 'aside') if spark.catalog.tableExists(name)]
              found = {name: sorted(rows(f'select * from {name}')) for name in names}
              folders = [name for name in ('raced', 'aside') if os.path.exists(f'spark-warehouse/{name}')]
              fits = [after for after, fails in (serially(tables, ran), serially(tables, ran[::-1]))
                      if fails == failed and found == {name: table[1] for name, table in after.items()}]
              assert ran and fits and folders == names and 'INTERNAL_ERROR' not in str(errors), (
                  seed, n, tables, both, errors, found, folders)
              tables = fits[0]
              if 'aside' in tables and 'raced' in tables:
                  spark.sql('drop table aside')
                  del tables['aside']
      """;

  private static final String JOB =
      """
      from pyspark.sql import SparkSession
      spark = SparkSession.builder.getOrCreate()
      race(seed=1, count=24)
      hear('saved')
      assert rows('select * from sales.total') == [(3,)]
      spark.sql("insert into sales.orders values (4, 'new')")
      spark.sql('alter table sales.orders rename to sales.moved')
      spark.sql("select 'text' word").write.mode('overwrite').saveAsTable('replaced')
      say('ready')
      hear('appending')
      append('u', 10)
      assert spark.table('u').count() == 1012
      say('changed')
      hear('seen')
      append_slowly('u', 600000)
      append_slowly('unborn', 600000)
      print('All is as expected.', flush=True)
      os.kill(spark._jvm.ProcessHandle.current().pid(), 9)
      """;

  @Test
  void eachSeesTheOthersWorkAndNothingIsLost() throws Exception {
    Path folder = World.folder();
    World.write(folder.resolve("environment.yml"), World.PYTHON_ONLY);
    World.write(folder.resolve("job.py"), COMMON + RACES + JOB);
    Path note =
        World.note(
            folder,
            "%envspark.session\nspark.master local[1]\nspark.sql.shuffle.partitions 1",
            "%envspark.env\n" + World.PYTHON_ONLY,
            "%envspark\n" + COMMON,
            """
        %envspark.sql
        create database sales;
        create table sales.orders (id int, kind string) using parquet partitioned by (kind)
          clustered by (id) into 2 buckets tblproperties (team = 'ours');
        insert into sales.orders values (1, 'a:b c'), (2, 'a:b c'), (3, null);
        create view sales.total as select count(*) n from sales.orders;
        create function sales.f as 'org.example.F';
        create table replaced using parquet as select 1 n
        """,
            """
        %envspark
        # A table as an earlier envspark left it: a folder that no catalog knows.
        spark.range(0, 7, 1, 1).write.parquet('spark-warehouse/sales.db/old')
        append('u', 1000)
        spark.catalog.cacheTable('u')
        print(spark.table('u').count(), rows('select * from replaced'))
        say('saved')
        hear('ready')
        append_slowly('u', 1500)
        say('appending')
        hear('changed')
        print(spark.table('u').count(), spark.catalog.isCached('u'), rows('select * from replaced'))
        print([row[1] for row in rows('show tables in sales')], rows('select * from sales.moved order by id'))
        print(rows("show tblproperties sales.moved ('team')"), spark.catalog.functionExists('sales.f'),
              [column.name for column in spark.catalog.listColumns('sales.moved') if column.isBucket])
        say('seen')
        hear('ended')
        for lock in glob.glob('spark-warehouse/_catalog-*/locks/*'):
            os.utime(lock, (0, 0))  # A night passes.
        append('u', 3)
        append('unborn', 3)
        print(spark.table('u').count(), spark.table('unborn').count())
        try:
            append('sales.old', 1)
        except Exception as error:
            print('already exists' in str(error))
        spark.sql('drop database sales cascade')
        spark.read.parquet('spark-warehouse/sales.db/old').write.saveAsTable('back')
        print(os.listdir('spark-warehouse/sales.db'), spark.table('back').count(), rows('show databases'))
        """);
    FutureTask<Run> job =
        new FutureTask<>(
            () -> {
              Run run =
                  Run.of(
                      World.command(
                              World.withSpark(),
                              "submit",
                              "--master",
                              "local[3]",
                              "--env",
                              "environment.yml",
                              "job.py")
                          .directory(folder.toFile()));
              World.write(folder.resolve("ended"), "");
              return run;
            });
    new Thread(job).start();

    Run notebook = World.envspark(World.withSpark(), "run", note);
    World.write(folder.resolve("ended"), "");

    assertThat(job.get().out()).as(job.get().err() + notebook).contains("All is as expected.");
    assertThat(notebook.succeeds().out())
        .endsWith(
            """
            1000 [(1,)]
            1012 True [('text',)]
            ['moved', 'total'] [(1, 'a:b c'), (2, 'a:b c'), (3, None), (4, 'new')]
            [('team', 'ours')] True ['id']
            1015 3
            True
            ['old'] 7 [('default',)]
            """);
  }
}

package envspark.driver.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import org.apache.hadoop.fs.Path;

/**
 * Reads and writes the files that describe saved databases, tables and functions. They are in the
 * warehouse, in a folder that only the user can read, because several users may share a warehouse
 * and a table's options may hold a password.
 *
 * <pre>
 * _catalog-USER/databases/DATABASE.json
 *               tables/DATABASE/TABLE.json      a table or a view
 *               functions/DATABASE/FUNCTION.json
 *               locks/catalog                   held while any of the files above is changed
 *               locks/DATABASE.TABLE            held while the table's folder is changed
 *               locks/DATABASE.TABLE~shared-ID  held by each dynamic partition overwrite
 *               locks/DATABASE.TABLE.new        marks a new table that has no TABLE.json yet
 * </pre>
 *
 * <p>Each line of a file is a JSON object. The first describes the database, table or function. It
 * also has the version of the file's format, and a random revision that changes with every write.
 * In a table's file, each further line describes a partition.
 */
public final class Records {
  private static final ObjectMapper JSON = new ObjectMapper();

  private static final int FORMAT = 1;
  private static final String SUFFIX = ".json";

  public final SharedFiles files;
  public final Path warehouse;
  public final Path folder;

  public Records(SharedFiles files, Path warehouse, String user) throws IOException {
    this.files = files;
    this.warehouse = warehouse;
    folder = new Path(warehouse, "_catalog-" + escape(user));
  }

  public Path databases() {
    return new Path(folder, "databases");
  }

  public Path tables(String database) throws IOException {
    return new Path(folder, "tables/" + escape(database));
  }

  public Path functions(String database) throws IOException {
    return new Path(folder, "functions/" + escape(database));
  }

  /** Returns the file for this name in a folder of databases, tables or functions. */
  public static Path file(Path folder, String name) throws IOException {
    return new Path(folder, escape(name) + SUFFIX);
  }

  /** Returns the sorted names of the databases, tables or functions in a folder. */
  public List<String> names(Path folder) throws IOException {
    List<String> names = new ArrayList<>();
    for (String file : files.names(folder)) {
      if (file.endsWith(SUFFIX) && !file.startsWith(".")) {
        names.add(URLDecoder.decode(file.substring(0, file.length() - SUFFIX.length()), "UTF-8"));
      }
    }
    Collections.sort(names);
    return names;
  }

  public Path catalogLock() {
    return new Path(folder, "locks/catalog");
  }

  Path writeLock(String database, String table) throws IOException {
    return new Path(folder, "locks/" + escape(database) + "." + escape(table));
  }

  public Path unfinishedMark(String database, String table) throws IOException {
    return writeLock(database, table).suffix(".new");
  }

  /** Takes a lock. Every write begins with this, so it also creates the private folder. */
  public SharedLock lock(Path file) throws IOException, InterruptedException {
    files.makePrivateFolder(folder);
    return SharedLock.acquire(files, file);
  }

  /** Returns all of a file's lines, or only the first. A missing file has no lines. */
  public List<JsonNode> read(Path file, boolean all) throws IOException {
    try {
      return readOnce(file, all);
    } catch (IOException e) {
      // Another application may have made or replaced the file at that very moment.
      return readOnce(file, all);
    }
  }

  private List<JsonNode> readOnce(Path file, boolean all) throws IOException {
    List<JsonNode> lines = new ArrayList<>();
    try (BufferedReader in = new BufferedReader(new InputStreamReader(files.open(file), UTF_8))) {
      for (String line = in.readLine(); line != null; line = all ? in.readLine() : null) {
        lines.add(JSON.readTree(line));
      }
    } catch (FileNotFoundException e) {
      // Java also throws this for a file that exists but may not be read.
      if (!files.exists(file)) {
        return new ArrayList<>();
      }
      throw e;
    } catch (JsonProcessingException e) {
      throw damaged(file);
    }
    if (lines.isEmpty() || !lines.get(0).path("format").isInt()) {
      throw damaged(file);
    } else if (lines.get(0).get("format").asInt() > FORMAT) {
      throw new IOException(file + " was written by a newer envspark. Upgrade this one.");
    }
    return lines;
  }

  public void write(Path file, List<JsonNode> lines) throws IOException {
    ObjectNode first = JSON.createObjectNode();
    first.put("format", FORMAT).put("revision", UUID.randomUUID().toString());
    first.setAll((ObjectNode) lines.get(0));
    StringBuilder text = new StringBuilder(first + "\n");
    lines.stream().skip(1).forEach(line -> text.append(line).append('\n'));
    files.replace(file, text.toString().getBytes(UTF_8));
  }

  private static IOException damaged(Path file) {
    return new IOException(
        file
            + " is damaged. Delete it to have the catalog forget what it described."
            + " A table's rows stay in its folder.");
  }

  /** Makes a name safe as a file name. Spark may look up any text as a table, even a path. */
  private static String escape(String name) throws IOException {
    return URLEncoder.encode(name, "UTF-8").replace(".", "%2E").replace("*", "%2A");
  }
}

package envspark.packer.conda;

import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import envspark.packer.support.Credentials;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import java.io.File;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** A conda package as a prefix's {@code conda-meta} records it. */
public final class InstalledPackage {
  /** The length of the placeholder in everything that conda-build and rattler-build make. */
  private static final int USUAL_PLACEHOLDER = 255;

  /** Streamed: a prefix's records run to many megabytes, and data binding is slow to start. */
  private static final JsonFactory JSON = new JsonFactory();

  /** The fields that hold no credential and no path of this machine. */
  private static final List<String> PORTABLE =
      List.of("name", "version", "build", "subdir", "fn", "license", "md5", "sha256");

  public final String fileName;
  public final String name;
  public final String version;
  public final List<String> files = new ArrayList<>();

  private final Map<String, String> fields = new HashMap<>();
  private final List<String> depends = new ArrayList<>();

  /** Whether the record tells of each file if installing changed it. */
  private boolean tellsRewritten;

  /** For each file that installing changed, its placeholder's length, or 0 if not recorded. */
  private final Map<String, Integer> rewritten = new HashMap<>();

  private InstalledPackage(Path record) throws IOException {
    fileName = record.getFileName().toString();
    try (JsonParser json = JSON.createParser(record.toFile())) {
      json.nextToken();
      for (String key = json.nextFieldName(); key != null; key = json.nextFieldName()) {
        field(key, json);
      }
    } catch (JsonProcessingException e) {
      throw new EnvsparkException(record + " is damaged. Install that package again.", e);
    }
    name = fields.getOrDefault("name", fileName);
    version = fields.getOrDefault("version", "");
  }

  public static InstalledPackage read(Path record) throws IOException {
    return new InstalledPackage(record);
  }

  public static List<Path> records(Path prefix) throws IOException {
    return Folders.list(prefix.resolve("conda-meta")).stream()
        .filter(file -> file.toString().endsWith(".json"))
        .collect(toList());
  }

  /** Each package's version by name, from the records' file names alone. */
  public static SortedMap<String, String> versions(Path prefix) throws IOException {
    SortedMap<String, String> versions = new TreeMap<>();
    for (Path record : records(prefix)) {
      String stem = record.getFileName().toString();
      int build = stem.lastIndexOf('-');
      int version = stem.lastIndexOf('-', build - 1);
      if (version > 0) {
        versions.put(stem.substring(0, version), stem.substring(version + 1, build));
      }
    }
    return versions;
  }

  public static void checkIsPrefix(Path prefix) {
    if (Files.isDirectory(prefix.resolve("conda-meta"))) {
      return;
    }
    if (Files.exists(prefix.resolve("pyvenv.cfg"))) {
      throw new EnvsparkException(
          prefix
              + " is a venv: its Python lies outside it, and other machines would not have that."
              + " Give its packages as a requirements.txt, with a Python version.");
    }
    throw new EnvsparkException(
        prefix
            + (Files.exists(prefix) ? " has no conda-meta folder" : " does not exist")
            + ". Name the folder of a conda environment.");
  }

  /** Whether conda wrote the prefix over a placeholder in this file, or may have. */
  public boolean wasRewritten(String file) {
    return !tellsRewritten || rewritten.containsKey(file);
  }

  /** The longest prefix that fits into this binary. */
  public int placeholderLength(String file) throws IOException {
    int length = rewritten.getOrDefault(file, 0);
    // micromamba leaves the placeholder out of its records; the package cache may still have it.
    File paths = new File(fields.getOrDefault("extracted_package_dir", "/"), "info/paths.json");
    if (length == 0 && paths.isFile()) {
      for (JsonNode path : new ObjectMapper().readTree(paths).path("paths")) {
        if (path.path("_path").asText().equals(file)) {
          length = path.path("prefix_placeholder").asText().length();
        }
      }
    }
    return length > 0 ? length : USUAL_PLACEHOLDER;
  }

  /** A record that is enough for {@code conda list}, and the same in every prefix. */
  public String portableJson() {
    StringWriter text = new StringWriter();
    try (JsonGenerator json = JSON.createGenerator(text)) {
      json.writeStartObject();
      for (String key : PORTABLE) {
        if (fields.containsKey(key)) {
          json.writeStringField(key, fields.get(key));
        }
      }
      json.writeNumberField(
          "build_number", Long.parseLong(fields.getOrDefault("build_number", "0")));
      json.writeStringField("channel", channelName());
      json.writeFieldName("depends");
      json.writeArray(depends.toArray(new String[0]), 0, depends.size());
      json.writeFieldName("files");
      json.writeArray(files.stream().sorted().toArray(String[]::new), 0, files.size());
      json.writeEndObject();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text + "\n";
  }

  /** Only the last step of the channel's URL: a key can hide in any of the others. */
  private String channelName() {
    String channel = fields.getOrDefault("channel", "");
    String subdir = "/" + fields.get("subdir");
    String base =
        channel.endsWith(subdir)
            ? channel.substring(0, channel.length() - subdir.length())
            : channel;
    String stripped = Credentials.strip(base + "/");
    return stripped.substring(
        stripped.lastIndexOf('/', stripped.length() - 2) + 1, stripped.length() - 1);
  }

  private void field(String key, JsonParser json) throws IOException {
    JsonToken value = json.nextToken();
    if (value == JsonToken.START_ARRAY && (key.equals("files") || key.equals("depends"))) {
      List<String> list = key.equals("files") ? files : depends;
      while (json.nextToken() == JsonToken.VALUE_STRING) {
        list.add(json.getText());
      }
    } else if (value == JsonToken.START_OBJECT && key.equals("paths_data")) {
      for (String inner = json.nextFieldName(); inner != null; inner = json.nextFieldName()) {
        if (json.nextToken() == JsonToken.START_ARRAY && inner.equals("paths")) {
          while (json.nextToken() == JsonToken.START_OBJECT) {
            path(json);
          }
        }
        json.skipChildren();
      }
    } else if (value == JsonToken.VALUE_STRING || value == JsonToken.VALUE_NUMBER_INT) {
      fields.put(key, json.getText());
    } else {
      json.skipChildren();
    }
  }

  private void path(JsonParser json) throws IOException {
    String file = "";
    String packaged = null;
    String installed = null;
    int placeholder = 0;
    for (String key = json.nextFieldName(); key != null; key = json.nextFieldName()) {
      if (json.nextToken() != JsonToken.VALUE_STRING) {
        json.skipChildren();
      } else if (key.equals("_path")) {
        file = json.getText();
      } else if (key.equals("sha256")) {
        packaged = json.getText();
      } else if (key.equals("sha256_in_prefix")) {
        installed = json.getText();
      } else if (key.equals("prefix_placeholder")) {
        placeholder = json.getTextLength();
      }
    }
    tellsRewritten |= installed != null || placeholder > 0;
    if (placeholder > 0 || (installed != null && !installed.equals(packaged))) {
      rewritten.put(file, placeholder);
    }
  }
}

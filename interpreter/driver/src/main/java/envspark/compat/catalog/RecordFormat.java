package envspark.compat.catalog;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import envspark.compat.ScalaValues;
import java.io.IOException;
import java.lang.reflect.Array;
import java.lang.reflect.Parameter;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTableType;
import org.apache.spark.sql.catalyst.catalog.FunctionResourceType;
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.Tuple2;
import scala.math.BigInt;

/**
 * Turns Spark's descriptions of databases, tables, partitions and functions into JSON, and back.
 *
 * <p>The format has the fields that are listed here, whichever Spark writes it. A Spark that lacks
 * one passes over it, and one that has more gives those their defaults. A schema is in the JSON
 * that Spark also puts in Parquet files. A path is relative to the warehouse or the table where it
 * lies in one, so that a copy of a warehouse never leads to the files of the original.
 */
final class RecordFormat {
  private static final ObjectMapper JSON = new ObjectMapper();

  private static final Map<String, List<String>> FIELDS = new HashMap<>();

  static {
    fields("CatalogDatabase", "name description locationUri properties");
    fields(
        "CatalogTable",
        "identifier tableType storage schema provider partitionColumnNames bucketSpec owner"
            + " createTime lastAccessTime createVersion properties stats viewText comment collation"
            + " unsupportedFeatures tracksPartitionsInCatalog schemaPreservesCase"
            + " ignoredProperties viewOriginalText");
    fields("TableIdentifier", "table database catalog");
    fields(
        "CatalogStorageFormat", "locationUri inputFormat outputFormat serde compressed properties");
    fields("BucketSpec", "numBuckets bucketColumnNames sortColumnNames");
    fields("CatalogTablePartition", "spec storage parameters createTime lastAccessTime stats");
    fields("CatalogStatistics", "sizeInBytes rowCount colStats");
    fields("CatalogColumnStat", "distinctCount min max nullCount avgLen maxLen histogram version");
    fields("Histogram", "height bins");
    fields("HistogramBin", "lo hi ndv");
    fields("CatalogFunction", "identifier className resources");
    fields("FunctionIdentifier", "funcName database catalog");
    fields("FunctionResource", "resourceType uri");
  }

  /** The folders that paths are relative to, by what stands for them. The first that fits wins. */
  private final Map<String, String> bases = new LinkedHashMap<>();

  RecordFormat(Path warehouse) {
    bases.put("${warehouse}", warehouse.toString());
  }

  private RecordFormat() {}

  private static void fields(String type, String names) {
    FIELDS.put(type, Arrays.asList(names.split(" ")));
  }

  RecordFormat forPartitionsOf(CatalogTable table) {
    RecordFormat format = new RecordFormat();
    if (table.storage().locationUri().isDefined()) {
      format.bases.put("${table}", new Path(table.location()).toString());
    }
    format.bases.putAll(bases);
    return format;
  }

  JsonNode write(@Nullable Object value) throws IOException {
    if (value == null) {
      return NullNode.getInstance();
    } else if (value instanceof Option) {
      return write(((Option<?>) value).isEmpty() ? null : ((Option<?>) value).get());
    } else if (value instanceof StructType) {
      return JSON.readTree(((StructType) value).json());
    } else if (value instanceof URI) {
      return TextNode.valueOf(shorten(new Path((URI) value).toString()));
    } else if (value instanceof CatalogTableType) {
      return TextNode.valueOf(((CatalogTableType) value).name());
    } else if (value instanceof FunctionResourceType) {
      return TextNode.valueOf(((FunctionResourceType) value).resourceType());
    } else if (value instanceof BigInt) {
      return JSON.getNodeFactory().numberNode(((BigInt) value).bigInteger());
    } else if (value instanceof CaseInsensitiveMap) {
      return write(((CaseInsensitiveMap<?>) value).originalMap());
    } else if (value instanceof scala.collection.Map) {
      ObjectNode map = JSON.createObjectNode();
      for (Tuple2<String, Object> entry : ScalaValues.<Tuple2<String, Object>>toList(value)) {
        map.set(entry._1(), write(entry._2()));
      }
      return map;
    } else if (value instanceof scala.collection.Iterable || value instanceof Object[]) {
      ArrayNode list = JSON.createArrayNode();
      for (Object item :
          value instanceof Object[] ? Arrays.asList((Object[]) value) : ScalaValues.toList(value)) {
        list.add(write(item));
      }
      return list;
    } else if (value instanceof String) {
      return TextNode.valueOf((String) value);
    } else if (value instanceof Number || value instanceof Boolean) {
      return JSON.valueToTree(value);
    }
    ObjectNode object = JSON.createObjectNode();
    for (Parameter field : storedFields(value.getClass())) {
      JsonNode json = write(ScalaValues.field(value, field.getName()));
      if (!json.isNull()) {
        object.set(field.getName(), json);
      }
    }
    return object;
  }

  <T> T read(JsonNode json, Class<T> type) {
    Map<String, @Nullable Object> values = new HashMap<>();
    for (Parameter field : storedFields(type)) {
      values.put(
          field.getName(), readValue(json.path(field.getName()), field.getParameterizedType()));
    }
    return ScalaValues.make(type, values);
  }

  private @Nullable Object readValue(JsonNode json, Type type) {
    boolean absent = json.isNull() || json.isMissingNode();
    if (type instanceof ParameterizedType) {
      Type container = ((ParameterizedType) type).getRawType();
      Type[] arguments = ((ParameterizedType) type).getActualTypeArguments();
      Type item = arguments[arguments.length - 1];
      if (container.equals(Option.class)) {
        return Option.apply(absent ? null : readValue(json, item));
      } else if (arguments.length == 1) {
        return ScalaValues.toSeq(readItems(json, item));
      }
      Map<String, @Nullable Object> map = new LinkedHashMap<>();
      for (Iterator<String> keys = json.fieldNames(); keys.hasNext(); ) {
        String key = keys.next();
        map.put(key, readValue(json.get(key), item));
      }
      return ScalaValues.toMap(map);
    }
    return absent ? null : readPlain(json, (Class<?>) type);
  }

  private Object readPlain(JsonNode json, Class<?> type) {
    if (type == String.class) {
      return json.asText();
    } else if (type == boolean.class) {
      return json.asBoolean();
    } else if (type == int.class) {
      return json.asInt();
    } else if (type == long.class || type == Object.class) { // Java sees Option[Long] as of Object.
      return json.asLong();
    } else if (type == double.class) {
      return json.asDouble();
    } else if (type == BigInt.class) {
      return new BigInt(json.bigIntegerValue());
    } else if (type == URI.class) {
      return new Path(expand(json.asText())).toUri();
    } else if (type == StructType.class) {
      return DataType.fromJson(json.toString());
    } else if (type == CatalogTableType.class) {
      return new CatalogTableType(json.asText());
    } else if (type == FunctionResourceType.class) {
      return FunctionResourceType.fromString(json.asText());
    } else if (type.isArray()) {
      Class<?> item = type.getComponentType();
      return readItems(json, item).toArray((Object[]) Array.newInstance(item, 0));
    }
    return read(json, type);
  }

  private List<@Nullable Object> readItems(JsonNode json, Type type) {
    List<@Nullable Object> items = new ArrayList<>();
    json.forEach(item -> items.add(readValue(item, type)));
    return items;
  }

  private static List<Parameter> storedFields(Class<?> type) {
    List<String> names = FIELDS.get(type.getSimpleName());
    if (names == null) {
      throw new LinkageError("The catalog's format has no " + type.getSimpleName());
    }
    List<Parameter> fields = new ArrayList<>(Arrays.asList(ScalaValues.fields(type)));
    fields.removeIf(field -> !names.contains(field.getName()));
    return fields;
  }

  private String shorten(String path) {
    for (Map.Entry<String, String> base : bases.entrySet()) {
      if ((path + "/").startsWith(base.getValue() + "/")) {
        return base.getKey() + path.substring(base.getValue().length());
      }
    }
    return path;
  }

  private String expand(String path) {
    for (Map.Entry<String, String> base : bases.entrySet()) {
      if (path.startsWith(base.getKey())) {
        return base.getValue() + path.substring(base.getKey().length());
      }
    }
    return path;
  }
}

package envspark.zeppelin;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.zeppelin.display.GUI;
import org.apache.zeppelin.display.ui.OptionInput.ParamOption;
import org.apache.zeppelin.interpreter.InterpreterContext;
import org.apache.zeppelin.interpreter.InterpreterHookRegistry;
import org.apache.zeppelin.interpreter.InvalidHookException;
import org.apache.zeppelin.interpreter.ZeppelinContext;
import org.jspecify.annotations.Nullable;

/** The part of {@code z} that only Zeppelin can do: forms, the resource pool, Angular and hooks. */
final class ZeppelinCalls extends ZeppelinContext {
  ZeppelinCalls(InterpreterHookRegistry hooks, InterpreterContext context) {
    super(hooks, 0);
    setInterpreterContext(context);
  }

  synchronized JsonNode form(JsonNode form) {
    GUI page =
        form.path("note").asBoolean()
            ? interpreterContext.getNoteGui()
            : interpreterContext.getGui();
    String name = form.path("name").asText();
    JsonNode standard = form.path("default");
    ParamOption[] options =
        form.path("options")
            .valueStream()
            .map(option -> new ParamOption(option.path(0).asText(), option.path(1).asText()))
            .toArray(ParamOption[]::new);
    switch (form.path("kind").asText()) {
      case "select":
        return json(page.select(name, options, standard.asText()));
      case "checkbox":
        return json(page.checkbox(name, options, new ArrayList<>(Json.strings(standard))));
      case "password":
        return json(page.password(name));
      default:
        return json(page.textbox(name, standard.asText()));
    }
  }

  JsonNode call(String method, JsonNode arguments) {
    String name = arguments.path(0).asText();
    switch (method) {
      case "get":
        return foreign(name, get(name));
      case "contains":
        return json(containsKey(name));
      case "getInterpreterContext":
        return Json.object()
            .put("noteId", interpreterContext.getNoteId())
            .put("noteName", interpreterContext.getNoteName())
            .put("paragraphId", interpreterContext.getParagraphId());
      case "angular":
        return foreign(name, angular(name, interpreterContext.getNoteId(), null));
      default:
        try {
          act(method, name, arguments);
          return NullNode.getInstance();
        } catch (IOException | InvalidHookException e) {
          throw new EnvsparkException("z." + method + " failed: " + e.getMessage(), e);
        }
    }
  }

  private void act(String method, String name, JsonNode arguments)
      throws IOException, InvalidHookException {
    String note = interpreterContext.getNoteId();
    Object value = Json.MAPPER.convertValue(arguments.get(1), Object.class);
    switch (method) {
      case "put":
        put(name, value);
        break;
      case "remove":
        remove(name);
        break;
      case "angularBind":
        angularBind(name, value);
        break;
      case "angularUnbind":
        angularUnbind(name);
        break;
      case "run":
        run(arguments.size() > 1 ? name : note, arguments.path(arguments.size() - 1).asText());
        break;
      case "runNote":
        runNote(name.isEmpty() ? note : name);
        break;
      case "registerHook":
        hooks.register(
            note, interpreterContext.getInterpreterClassName(), name, String.valueOf(value));
        break;
      case "unregisterHook":
        hooks.unregister(note, interpreterContext.getInterpreterClassName(), name);
        break;
      default:
        throw new IllegalArgumentException("Unknown method " + method);
    }
  }

  /** Another interpreter may have shared any Java object. */
  private static JsonNode foreign(String name, @Nullable Object value) {
    if (value == null) {
      return NullNode.getInstance();
    }
    try {
      // Writing checks the depth, and so finds cycles. An answer adds two levels.
      Json.MAPPER.writeValue(OutputStream.nullOutputStream(), List.of(List.of(value)));
      return Json.of(value);
    } catch (IOException | RuntimeException | StackOverflowError | LinkageError e) {
      throw new EnvsparkException(
          name
              + " is a "
              + value.getClass().getName()
              + " that cannot be read as plain data. Share it as numbers, text, lists or maps.",
          e);
    }
  }

  private static JsonNode json(@Nullable Object value) {
    return value == null ? NullNode.getInstance() : Json.of(value);
  }

  @Override
  public Map<String, String> getInterpreterClassMap() {
    return Map.of();
  }

  @Override
  @SuppressWarnings("rawtypes") // As Zeppelin declares it.
  public List<Class> getSupportedClasses() {
    return List.of();
  }

  /** Workers show their own objects. */
  @Override
  public String showData(Object value, int rows) {
    return String.valueOf(value);
  }
}

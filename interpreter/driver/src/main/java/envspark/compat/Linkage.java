package envspark.compat;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Finds out whether a class can run on the libraries that are here, without running it.
 *
 * <p>Java looks up a method only when a call first reaches it, so a method that a Spark has renamed
 * would fail in the middle of someone's job. But a class file lists all that it refers to in its
 * constant pool. This reads that list, and has the JVM look up each entry now.
 */
final class Linkage {
  // The kinds of entry in a constant pool, from section 4.4 of the JVM's specification.
  private static final int TEXT = 1;
  private static final int LONG = 5;
  private static final int DOUBLE = 6;
  private static final int CLASS = 7;
  private static final int STRING = 8;
  private static final int FIELD = 9;
  private static final int METHOD = 10;
  private static final int INTERFACE_METHOD = 11;
  private static final int METHOD_HANDLE = 15;
  private static final int METHOD_TYPE = 16;

  private static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();

  private final ClassLoader loader = Linkage.class.getClassLoader();
  private final String followed;
  private final Set<String> checked = new HashSet<>();

  /** A class whose name starts with {@code followed} is checked too, if another refers to it. */
  Linkage(String followed) {
    this.followed = followed;
  }

  /** Throws what is missing. It also initialises the class, which makes its lookups by name. */
  void check(String name) throws ReflectiveOperationException {
    if (!checked.add(name) || name.equals(Capability.class.getName())) {
      return;
    }
    checkImplemented(Class.forName(name, true, loader));
    List<Entry> pool = readPool(name);
    for (Entry entry : pool) {
      if (entry.kind == CLASS) {
        String type = pool.get(entry.first).text.replace('/', '.');
        if (type.startsWith(followed)) {
          check(type);
        } else if (isLibrary(type)) {
          Class.forName(type, false, loader);
        }
      } else if (entry.kind == FIELD || entry.kind == METHOD || entry.kind == INTERFACE_METHOD) {
        String owner = pool.get(pool.get(entry.first).first).text.replace('/', '.');
        Entry member = pool.get(entry.second);
        if (isLibrary(owner) && !owner.startsWith(followed)) {
          checkMember(
              entry.kind,
              Class.forName(owner, false, loader),
              pool.get(member.first).text,
              pool.get(member.second).text);
        }
      }
    }
  }

  private static boolean isLibrary(String type) {
    return !type.startsWith("java.") && !type.startsWith("envspark.") && !type.startsWith("[");
  }

  /** A newer library may have added a method to an interface that the class implements. */
  private static void checkImplemented(Class<?> type) throws NoSuchMethodException {
    if (!Modifier.isAbstract(type.getModifiers())) {
      for (Method method : type.getMethods()) {
        if (Modifier.isAbstract(method.getModifiers())) {
          throw new NoSuchMethodException(type.getName() + " does not implement " + method);
        }
      }
    }
  }

  private void checkMember(int kind, Class<?> owner, String name, String descriptor)
      throws ReflectiveOperationException {
    if (kind != FIELD && owner.isInterface() != (kind == INTERFACE_METHOD)) {
      throw new IncompatibleClassChangeError(owner + " was compiled against as the other kind");
    }
    MethodType type =
        MethodType.fromMethodDescriptorString(
            kind == FIELD ? "()" + descriptor : descriptor, loader);
    if (name.equals("<init>")) {
      Object unused = owner.getDeclaredConstructor(type.parameterArray());
      return;
    }
    // The pool does not say whether a member is static.
    try {
      Object unused =
          kind == FIELD
              ? LOOKUP.findStaticGetter(owner, name, type.returnType())
              : LOOKUP.findVirtual(owner, name, type);
    } catch (IllegalAccessException otherKind) {
      Object unused =
          kind == FIELD
              ? LOOKUP.findGetter(owner, name, type.returnType())
              : LOOKUP.findStatic(owner, name, type);
    }
  }

  /** Returns the entries at their numbers, which start at 1. */
  private List<Entry> readPool(String name) throws ClassNotFoundException {
    InputStream file = loader.getResourceAsStream(name.replace('.', '/') + ".class");
    if (file == null) {
      throw new ClassNotFoundException(name);
    }
    try (DataInputStream in = new DataInputStream(new BufferedInputStream(file))) {
      in.readLong(); // The magic number and the version.
      int size = in.readUnsignedShort();
      List<Entry> pool = new ArrayList<>();
      pool.add(new Entry());
      while (pool.size() < size) {
        Entry entry = new Entry();
        pool.add(entry);
        entry.kind = in.readUnsignedByte();
        if (entry.kind == TEXT) {
          entry.text = in.readUTF();
        } else if (entry.kind == LONG || entry.kind == DOUBLE) {
          in.readLong();
          pool.add(new Entry()); // These take two numbers.
        } else if (entry.kind == CLASS || entry.kind == STRING || entry.kind == METHOD_TYPE) {
          entry.first = in.readUnsignedShort();
        } else {
          entry.first = entry.kind == METHOD_HANDLE ? in.readByte() : in.readUnsignedShort();
          entry.second = in.readUnsignedShort();
        }
      }
      return pool;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Either a text, or the numbers of one or two other entries. */
  private static final class Entry {
    int kind;
    String text = "";
    int first;
    int second;
  }
}

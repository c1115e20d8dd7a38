package envspark.guard;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.net.ServerSocket;
import java.security.ProtectionDomain;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javassist.CannotCompileException;
import javassist.ClassPool;
import javassist.CtClass;
import javassist.CtMethod;
import javassist.NotFoundException;
import org.jspecify.annotations.Nullable;

/**
 * Passes each connection that this JVM accepts through {@link SameUserOnly}. The servers are other
 * projects' code, and Java offers no hook for this, so the call is added to the end of Java's own
 * accept methods. If that fails, the JVM does not start.
 *
 * <p>{@code -javaagent:JAR} guards every server, and {@code -javaagent:JAR=sparklyr} only
 * sparklyr's.
 */
public final class Agent implements ClassFileTransformer {
  /** Java's own classes cannot name ours, so they look it up where agents are loaded. */
  private static final String CHECK =
      "((java.util.function.Consumer) ClassLoader.getSystemClassLoader().loadClass(\""
          + Agent.class.getName()
          + "\").getMethod(\"guard\", new Class[0]).invoke(null, new Object[0])).accept";

  private static volatile @Nullable SameUserOnly guard;

  /** Both are loaded before this is registered, since it is asked about every class that loads. */
  private final Class<?> sockets = ServerSocket.class;

  private final Class<?> channels = Class.forName("sun.nio.ch.ServerSocketChannelImpl");
  private final Set<Class<?>> patched = ConcurrentHashMap.newKeySet();
  private volatile @Nullable Throwable failure;

  private Agent() throws ClassNotFoundException {}

  public static void premain(@Nullable String servers, Instrumentation jvm)
      throws IOException, ClassNotFoundException, UnmodifiableClassException {
    guard = new SameUserOnly("sparklyr".equals(servers));
    Agent agent = new Agent();
    // It stays registered, so that the call survives when another agent changes these classes.
    jvm.addTransformer(agent, true);
    jvm.retransformClasses(agent.sockets, agent.channels);
    if (agent.patched.size() < 2) {
      throw new IllegalStateException(
          "envspark cannot close this Java's ports to other users. Use another Java.",
          agent.failure);
    }
  }

  /** Null in a JVM that was started without this agent. */
  public static @Nullable SameUserOnly guard() {
    return guard;
  }

  @Override
  public byte @Nullable [] transform(
      ClassLoader loader, String name, Class<?> type, ProtectionDomain domain, byte[] code) {
    if (type != sockets && type != channels) {
      return null;
    }
    try {
      CtClass server = new ClassPool(true).makeClass(new ByteArrayInputStream(code));
      boolean changed = addChecks(server);
      byte[] result = server.toBytecode();
      if (changed) {
        patched.add(type);
      }
      return result;
    } catch (IOException
        | CannotCompileException
        | NotFoundException
        | RuntimeException
        | LinkageError e) {
      // Java would ignore it.
      failure = e;
      return null;
    }
  }

  /** Tells whether it found a method that accepts connections. */
  private static boolean addChecks(CtClass server)
      throws CannotCompileException, NotFoundException {
    boolean found = false;
    for (CtMethod method : server.getDeclaredMethods()) {
      if (method.getLongName().equals("java.net.ServerSocket.implAccept(java.net.Socket)")) {
        // Subclasses, such as the one for TLS, call this too. $1 is the argument.
        method.insertAfter(CHECK + "($1);");
        found = true;
      } else if (method.getName().matches("accept|blockingAccept")
          && method.getReturnType().getName().equals("java.nio.channels.SocketChannel")) {
        // $_ is the result.
        method.insertAfter(CHECK + "($_);");
        found = true;
      }
    }
    return found;
  }
}

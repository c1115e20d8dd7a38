package envspark.compat;

import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;
import scala.tools.asm.ClassReader;
import scala.tools.asm.ClassVisitor;
import scala.tools.asm.ClassWriter;
import scala.tools.asm.Label;
import scala.tools.asm.MethodVisitor;
import scala.tools.asm.Opcodes;

/**
 * Rewrites a compiled class so that it calls back now and then. Java can neither stop a thread nor,
 * since 24, keep it from ending the JVM, so the code itself must ask. This uses the copy of ASM
 * that is private to Scala's compiler.
 *
 * <p>The class that is called needs these public static methods:
 *
 * <ul>
 *   <li>{@code entered(Object)}, which gets the object that holds a cell before its code runs;
 *   <li>{@code check()}, which is called as each method begins and in each turn of a loop;
 *   <li>{@code afterSpark()}, after each call that may have written a table;
 *   <li>{@code caught(Throwable)}, as each {@code catch} or {@code finally} takes an exception;
 *   <li>{@code exit(int)}, before each call that would end the JVM. It must throw.
 * </ul>
 */
public final class Checkpoints {
  private static final Pattern EXIT =
      Pattern.compile("(java/lang/(System|Runtime)|scala/sys/package\\$?)\\.(exit|halt)\\(I?\\).*");
  private static final Pattern MAY_WRITE =
      Pattern.compile("org/apache/spark/sql/(classic/)?(\\w*Writer(V2)?|SparkSession|SQLContext)");

  private Checkpoints() {}

  public static byte[] addTo(byte[] compiled, Class<?> called) {
    // The added code has no jumps, so the class's stack map frames stay valid.
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    String owner = called.getName().replace('.', '/');
    ClassReader reader = new ClassReader(compiled);
    boolean isWrapper = reader.getClassName().endsWith("$iw");
    reader.accept(
        new ClassVisitor(Opcodes.ASM9, writer) {
          @Override
          public MethodVisitor visitMethod(
              int access, String name, String type, String signature, String[] thrown) {
            return new Rewriter(
                super.visitMethod(access, name, type, signature, thrown),
                owner,
                isWrapper && name.equals("<init>"));
          }
        },
        0);
    return writer.toByteArray();
  }

  private static final class Rewriter extends MethodVisitor {
    private final String called;
    private final Set<Label> passed = new HashSet<>();
    private final Set<Label> handlers = new HashSet<>();
    private boolean atHandler;

    /** Whether this constructs the object that holds a cell, and has not got to its code yet. */
    private boolean makesWrapper;

    Rewriter(MethodVisitor next, String called, boolean makesWrapper) {
      super(Opcodes.ASM9, next);
      this.makesWrapper = makesWrapper;
      this.called = called;
    }

    private void call(String name, String type) {
      super.visitMethodInsn(Opcodes.INVOKESTATIC, called, name, type, false);
    }

    @Override
    public void visitCode() {
      super.visitCode();
      call("check", "()V");
    }

    @Override
    public void visitTryCatchBlock(Label start, Label end, Label handler, String type) {
      handlers.add(handler);
      super.visitTryCatchBlock(start, end, handler, type);
    }

    @Override
    public void visitLabel(Label label) {
      passed.add(label);
      atHandler = handlers.contains(label);
      super.visitLabel(label);
    }

    /** Each handler has a frame, and its code may come only after that. */
    @Override
    public void visitFrame(int type, int locals, Object[] local, int items, Object[] stack) {
      super.visitFrame(type, locals, local, items, stack);
      if (atHandler) {
        atHandler = false;
        super.visitInsn(Opcodes.DUP);
        call("caught", "(Ljava/lang/Throwable;)V");
      }
    }

    @Override
    public void visitJumpInsn(int opcode, Label target) {
      if (passed.contains(target)) {
        call("check", "()V");
      }
      super.visitJumpInsn(opcode, target);
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String type, boolean itf) {
      if (EXIT.matcher(owner + "." + name + type).matches()) {
        super.visitInsn(type.startsWith("(I") ? Opcodes.DUP : Opcodes.ICONST_0);
        call("exit", "(I)V");
      }
      super.visitMethodInsn(opcode, owner, name, type, itf);
      if (makesWrapper && name.equals("<init>")) {
        makesWrapper = false;
        super.visitVarInsn(Opcodes.ALOAD, 0);
        call("entered", "(Ljava/lang/Object;)V");
      }
      if (MAY_WRITE.matcher(owner).matches()) {
        call("afterSpark", "()V");
      }
    }
  }
}

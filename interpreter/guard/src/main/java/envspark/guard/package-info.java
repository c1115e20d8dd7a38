/**
 * A Java agent that keeps a machine's other users out of servers that ask for no secret: Hadoop's
 * in the sandbox, and those that sparklyr opens for each task. Whoever reaches one can run code.
 */
package envspark.guard;

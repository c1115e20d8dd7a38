/**
 * Evidence of a lack of memory, and what is said of it. The driver tells of its executors and of
 * itself, and the session of a driver that has ended, so both ends need these.
 */
package envspark.launch.protocol.memory;

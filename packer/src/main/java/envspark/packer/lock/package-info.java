/**
 * A reader for each kind of environment file, all feeding one model: a spec to solve, or a lock.
 */
package envspark.packer.lock;

/** Small parts that every stage shares: errors, progress, child processes, files and digests. */
package envspark.packer.support;

/** The plugins that run in each executor: updates, task output, and ending workers. */
package envspark.executor;

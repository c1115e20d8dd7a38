/**
 * The Spark plugins that run in each executor. {@code Updates} applies changed packages and code,
 * and ends the Python and R processes that are no longer wanted. {@code TaskOutput} sends what
 * tasks print to the notebook.
 */
package envspark.executor;

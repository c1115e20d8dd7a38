/** Finds Spark, works out its settings for an environment, and runs its driver. */
package envspark.session.spark;

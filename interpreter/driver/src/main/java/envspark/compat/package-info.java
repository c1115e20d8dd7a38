/** Every use of Spark that is private or differs between its versions. */
package envspark.compat;

/** The {@code envspark} command. Results go to stdout, and all else to stderr. */
package envspark.cli;

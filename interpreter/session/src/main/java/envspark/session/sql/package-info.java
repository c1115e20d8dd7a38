/** SQL as text: statements, forms and completion. Spark itself parses and runs it. */
package envspark.session.sql;

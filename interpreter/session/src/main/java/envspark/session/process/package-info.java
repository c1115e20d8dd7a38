/** The one protocol that the session speaks with its driver and its workers. */
package envspark.session.process;

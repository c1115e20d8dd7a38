/** The kernel {@code envspark}: translates between Jupyter's messaging protocol and a session. */
package envspark.jupyter;

/** The checks of the doctor that need Hadoop's client or an executor. */
package envspark.driver.doctor;

/** Why a cell was slow. */
package envspark.driver.slow;

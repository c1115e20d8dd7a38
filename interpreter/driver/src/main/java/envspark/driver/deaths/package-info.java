/** Why a worker or an executor has died. */
package envspark.driver.deaths;

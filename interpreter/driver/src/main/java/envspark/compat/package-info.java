/**
 * Every use of Spark that is private or differs between its versions, and nothing else.
 *
 * <p>Any release of Spark, and any vendor's build, may change those. So each class here belongs to
 * a {@link envspark.compat.Capability}, which finds out beforehand whether this Spark has all that
 * the class needs. Code outside this package asks the capability first, and has a plainer way for
 * when the answer is no.
 *
 * <p>To add a use, call Spark directly where Java can. Where that takes reflection, keep the field
 * or method in a static constant, so that the probe looks it up too.
 */
package envspark.compat;

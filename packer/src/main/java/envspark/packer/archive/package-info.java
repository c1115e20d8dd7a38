/**
 * Packs a conda prefix into an archive that works wherever it is unpacked.
 *
 * <pre>{@code
 * new Packer(Cache.open(System.getenv()), PackOptions.builder().build())
 *     .pack(Path.of("/opt/envs/analysis"), Path.of("analysis.tar.gz"), Progress.NONE);
 * }</pre>
 *
 * <p>{@code Inventory} lists the prefix as layers of entries, {@code Relocator} gives each entry's
 * bytes without the prefix's path in them, and a writer per format stores them.
 */
package envspark.packer.archive;

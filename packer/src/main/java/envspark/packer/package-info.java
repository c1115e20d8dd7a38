/**
 * Turns an environment file into a prefix on this machine and an archive for others, each made once
 * and cached under the hash of its lock.
 *
 * <pre>{@code
 * Environments environments = new Environments(System.getenv());
 * Source source = Source.file(Path.of("environment.yml")).build();
 * try (Environment environment = environments.open(source, Progress.NONE)) {
 *   Path python = environment.prefix().resolve("bin/python");
 *   Path archive = environment.archive(Progress.NONE);
 * }
 * }</pre>
 */
package envspark.packer;

package envspark.packer.model;

import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import com.google.auto.value.AutoValue;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Packages on top of a spec, as {@code %pip install} and its like ask for them, the latest last. A
 * later request for a package replaces the version that an earlier one, or the spec, asked for.
 */
@AutoValue
public abstract class Additions {
  public static final Additions NONE = of(List.of(), List.of(), List.of(), List.of());

  /** Among pip's lines, whose order counts, this and a name stand for a removal. */
  public static final String UNINSTALL = "--uninstall ";

  Additions() {}

  public abstract List<String> channels();

  /** conda match specs. */
  public abstract List<String> conda();

  /** The lines of a pip requirements file. */
  public abstract List<String> pip();

  /** The lines of {@link RRequest}s. */
  public abstract List<String> cran();

  /** Those of the pip lines whose packages are to move to their newest versions. */
  public abstract List<String> upgraded();

  /** The normalized names of the packages that are taken out of the spec. */
  public abstract List<String> removed();

  /** Takes packages out, whichever of conda and pip has brought them. */
  public static Additions removing(List<String> names) {
    List<String> removed = names.stream().map(PipPackage::normalize).collect(toList());
    return new AutoValue_Additions(
        List.of(),
        List.of(),
        removed.stream().map(name -> UNINSTALL + name).collect(toList()),
        List.of(),
        List.of(),
        removed);
  }

  public static Additions ofCran(List<String> lines) {
    return new AutoValue_Additions(
        List.of(), List.of(), List.of(), List.copyOf(lines), List.of(), List.of());
  }

  public static Additions of(
      List<String> channels, List<String> conda, List<String> pip, List<String> upgraded) {
    return new AutoValue_Additions(
        List.copyOf(channels),
        List.copyOf(conda),
        List.copyOf(pip),
        List.of(),
        List.copyOf(upgraded),
        List.of());
  }

  public final boolean isEmpty() {
    return conda().isEmpty() && pip().isEmpty() && cran().isEmpty();
  }

  /** An upgrade happens once, so only the {@code later} ones count. */
  public final Additions plus(Additions later) {
    return new AutoValue_Additions(
        after(channels(), later.channels()),
        later.over(conda()),
        Stream.concat(
                pip().stream().filter(line -> !later.pip().contains(line)), later.pip().stream())
            .collect(toList()),
        later.overCran(cran()),
        later.upgraded(),
        after(removed(), later.removed()));
  }

  /**
   * The spec with these channels, and conda and R packages. pip's lines are added as they are read.
   */
  public final Spec withConda(Spec spec) {
    return spec.toBuilder()
        .channels(after(spec.channels(), channels()))
        .dependencies(over(spec.dependencies()))
        .cran(overCran(spec.cran()))
        .build();
  }

  /** These conda packages after the {@code earlier} ones that they neither replace nor remove. */
  private List<String> over(List<String> earlier) {
    Set<String> names = conda().stream().map(Spec::packageName).collect(toSet());
    return after(
        earlier.stream()
            .filter(line -> !names.contains(Spec.packageName(line)))
            .filter(line -> !removed().contains(PipPackage.normalize(Spec.packageName(line))))
            .collect(toList()),
        conda());
  }

  /** The same for R's. Asking again for a package that has a version does not move it. */
  private List<String> overCran(List<String> earlier) {
    return after(
        earlier.stream()
            .filter(
                line ->
                    RRequest.of(line)
                        .filter(
                            old ->
                                removed()
                                    .contains(PipPackage.normalize(RPackage.condaName(old.name))))
                        .isEmpty())
            .collect(toList()),
        cran());
  }

  private static List<String> after(List<String> first, List<String> more) {
    return Stream.concat(first.stream(), more.stream()).distinct().collect(toList());
  }
}

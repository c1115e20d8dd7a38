package envspark.packer.contents;

import envspark.packer.model.RPackage;
import envspark.packer.prefix.InstalledPackage;
import envspark.packer.support.Tasks;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Everything that goes into the archive, each name once, grouped into layers: one per conda
 * package, one per pip or R source package, and a few for the rest. The disk decides what there is;
 * the packages' records only decide the grouping.
 */
public final class Inventory {
  private final Map<String, Entry> entries = new HashMap<>();
  private final Map<String, String> layerNames = new HashMap<>();
  private final Map<String, InstalledPackage> owners = new HashMap<>();

  private final List<InstalledPackage> packages = new ArrayList<>();

  /** Left out, but there where the archive is unpacked. */
  private final Map<String, Entry> inBase = new HashMap<>();

  private Inventory() {}

  /** Reads {@code prefix}, which must be a real path. */
  public static Inventory of(
      Path prefix, PrefixText prefixText, PackOptions options, ExecutorService pool)
      throws IOException, InterruptedException {
    List<Future<InstalledPackage>> records = new ArrayList<>();
    for (Path record : InstalledPackage.records(prefix)) {
      records.add(pool.submit(() -> InstalledPackage.read(record)));
    }
    Inventory inventory = new Inventory();
    for (Entry entry : DiskWalk.list(prefix, options.filters())) {
      inventory.entries.put(entry.name, entry);
    }
    List<InstalledPackage> packages = inventory.packages;
    for (Future<InstalledPackage> record : records) {
      packages.add(Tasks.await(record));
    }
    if (options.slim()) {
      inventory.dropToolchain();
    }
    inventory.dropLinksToNothing(options);

    PipInstalls pip = PipInstalls.read(prefix, inventory.entries.values());
    if (!options.ignoreEditablePackages()) {
      pip.refuseEditable();
    }
    MissingFiles missing = new MissingFiles(prefix, options.filters());
    for (InstalledPackage record : packages) {
      inventory.claim(record, missing, options);
    }
    if (!options.ignoreMissingFiles()) {
      missing.refuse();
    }
    pip.owners().forEach(inventory.layerNames::put);
    for (Entry entry : Launchers.of(inventory.byName(), options)) {
      inventory.add(entry, inventory.layerNames.getOrDefault(entry.installedName, "~loose"));
    }
    for (Entry entry : ActivationFiles.of(prefix, prefixText, inventory.entries.keySet())) {
      inventory.add(entry, "~activation");
    }

    return inventory;
  }

  private void dropToolchain() {
    Set<String> files = new HashSet<>();
    packages.stream().filter(Toolchain::has).forEach(record -> files.addAll(record.files));
    packages.removeIf(Toolchain::has);
    packages.forEach(record -> record.files.forEach(files::remove));
    entries.keySet().removeAll(files);
  }

  /** Leaves out all but the {@code wanted} names, and puts the {@code first} entry before them. */
  public void narrow(Predicate<String> wanted, Entry first) {
    inBase.putAll(entries);
    entries.keySet().removeIf(wanted.negate());
    add(first, "");
  }

  /** A filter may have taken away what a link points to. */
  private void dropLinksToNothing(PackOptions options) {
    if (options.slim() || !options.filters().isEmpty()) {
      NavigableMap<String, Entry> sorted = new TreeMap<>(entries);
      entries
          .values()
          .removeIf(e -> e.kind == Entry.Kind.LINK && Links.resolve(sorted, e.name).isEmpty());
    }
  }

  private void claim(InstalledPackage record, MissingFiles missing, PackOptions options) {
    List<String> absent = new ArrayList<>();
    for (String file : record.files) {
      Entry entry = entries.get(file);
      if (entry == null) {
        absent.add(file);
      } else if (owners.putIfAbsent(entry.name, record) == null) {
        layerNames.put(entry.name, record.name);
      }
    }
    missing.note(record, absent);
    // So that the unpacked archive does not look damaged.
    absent.removeIf(file -> Filter.keeps(options.filters(), file));
    String name = "conda-meta/" + record.fileName;
    if (Filter.keeps(options.filters(), name)) {
      add(Entry.generated(name, 0644, record.portableJson(Set.copyOf(absent))), record.name);
    }
  }

  private void add(Entry entry, String layer) {
    entries.put(entry.name, entry);
    layerNames.put(entry.name, layer);
  }

  public @Nullable Entry entry(String name) {
    return entries.getOrDefault(name, inBase.get(name));
  }

  public @Nullable InstalledPackage owner(Entry entry) {
    return owners.get(entry.installedName);
  }

  public Collection<Entry> entries() {
    return entries.values();
  }

  public NavigableMap<String, Entry> byName() {
    return new TreeMap<>(entries);
  }

  /** The layers in a fixed order, each with its entries in order of name. */
  public List<List<Entry>> layers() {
    Map<String, List<Entry>> layers = new TreeMap<>();
    for (Entry entry : entries.values()) {
      // Bytecode written at run time comes and goes, so it is kept apart from other loose files.
      String loose = entry.name.endsWith(".pyc") ? "~bytecode" : "~loose";
      if (entry.name.startsWith(RPackage.LIBRARY + "/")) {
        loose =
            "~r " + entry.name.substring(RPackage.LIBRARY.length() + 1).replaceFirst("(?s)/.*", "");
      }
      layers
          .computeIfAbsent(layerNames.getOrDefault(entry.name, loose), name -> new ArrayList<>())
          .add(entry);
    }
    layers.values().forEach(layer -> layer.sort(Comparator.comparing(entry -> entry.name)));
    return new ArrayList<>(layers.values());
  }
}

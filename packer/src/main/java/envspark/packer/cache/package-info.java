/** Where solved locks, prefixes, archives and layers are kept, and who may build or remove them. */
package envspark.packer.cache;

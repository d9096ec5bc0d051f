<?xml version="1.0" encoding="UTF-8"?>
<!-- Written by sitemapper. Also ours: sitemap.txt sitemap-00002.txt sitemap-00003.txt -->
<sitemapindex xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<sitemap><loc>http://shop.test/sitemap-00001.xml.gz</loc><lastmod>2026-12-26T09:23:45Z</lastmod></sitemap>
<sitemap><loc>http://shop.test/sitemap-00002.xml.gz</loc><lastmod>2026-12-26T09:23:45Z</lastmod></sitemap>
<sitemap><loc>http://shop.test/sitemap-00003.xml.gz</loc><lastmod>2026-12-26T09:23:42Z</lastmod></sitemap>
</sitemapindex>
